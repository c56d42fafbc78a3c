"""Run the user's code where it can do no harm, in the project's own interpreter."""
