# SPDX-License-Identifier: MIT
"""Tests of the command, with stock perf and real programs."""
