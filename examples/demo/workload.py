"""Keeps the demo extension busy for two seconds of CPU time."""

import fpdemo

queens, median = fpdemo.work(2.0)
print(f"{queens} ways to place 11 queens; the median is {median}")
