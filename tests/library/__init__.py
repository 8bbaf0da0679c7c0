# SPDX-License-Identifier: MIT
"""Tests of libperfgate and its headers."""
