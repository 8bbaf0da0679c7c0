# SPDX-License-Identifier: MIT
"""Tests of the module, mostly through its raw ABI."""
