"""Inputs for the code under test, as JSON recipes that the worker builds."""
