"""Chat models: any OpenAI-compatible endpoint, or the embedded one."""
