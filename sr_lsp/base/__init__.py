"""What every package needs: errors, limits and positions in text."""
