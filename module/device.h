/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_DEVICE_H
#define PG_DEVICE_H

int pg_device_register(void);
void pg_device_unregister(void);

#endif
