"""What is said of a design: its predicted light, the verdict, the advice and the tolerances."""
