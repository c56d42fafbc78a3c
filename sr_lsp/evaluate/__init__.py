"""The experiment: our loop beside the paper's, on a dataset whose tests neither of them sees."""
