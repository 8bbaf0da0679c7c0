# SPDX-License-Identifier: MIT
"""Tests of what is installed, and of what releases have promised."""
