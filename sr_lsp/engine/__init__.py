"""The one way in: plan, refine, review and verify. The front ends only parse and draw."""
