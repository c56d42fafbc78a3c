"""Results for people: HTML, SARIF and the phrases that the front ends share."""
