"""All that serves small models. A strong model's run never imports it."""
