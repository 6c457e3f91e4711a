"""The benchmark. The only code that knows data sets and hidden tests."""
