# SPDX-License-Identifier: MIT
"""Tests of the guests and of the linters that the project has written."""
