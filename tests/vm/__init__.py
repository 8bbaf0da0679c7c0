# SPDX-License-Identifier: MIT
"""Runs commands in QEMU guests that boot Debian's kernels on top of the host's files."""
