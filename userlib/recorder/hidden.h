/* SPDX-License-Identifier: MIT */
/* Comes before each of the recorder's files, so that no address goes through a table that needs relocating. */
#pragma GCC visibility push(hidden)
