// SPDX-License-Identifier: MIT
/*
 * A server in which one request of 300 stalls, while another thread flushes the table under its lock.
 *
 *   perfgate record --waits --call-graph=dwarf ./stall
 *   perfgate report --call=1 --region request
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <perfgate/region.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

#define REQUESTS 300
#define FLUSH_AFTER 200
#define DISK_US 6000
#define CELLS 100000

/* So that each function has a frame of its own in the profile. */
#define APART __attribute__((noinline))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t flush_due, flush_begun;
static unsigned int table[CELLS];

static inline __attribute__((always_inline)) unsigned int stir(unsigned int value, int rounds)
{
	while (rounds--)
		value = (value ^ value >> 13) * 2654435761U + 1;
	return value;
}

static APART unsigned int parse_query(int number)
{
	PERFGATE_REGION("parse");

	return stir(number, 4 * CELLS);
}

static APART unsigned int find_row(unsigned int key)
{
	PERFGATE_REGION("lookup");
	unsigned int row;

	pthread_mutex_lock(&lock);
	row = table[key % CELLS] += key;
	pthread_mutex_unlock(&lock);
	return row;
}

static APART unsigned int fill_template(unsigned int row)
{
	PERFGATE_REGION("render");

	return stir(row, 7 * CELLS);
}

static APART void compress_table(void)
{
	PERFGATE_REGION("compress");

	for (int i = 0; i < CELLS; i++)
		table[i] = stir(table[i], 30);
}

static APART void write_to_disk(void)
{
	PERFGATE_REGION("write");

	usleep(DISK_US);
}

static void *flush_table(void *unused)
{
	pthread_setname_np(pthread_self(), "flusher");
	sem_wait(&flush_due);
	PERFGATE_REGION("flush");

	pthread_mutex_lock(&lock);
	sem_post(&flush_begun);
	compress_table();
	write_to_disk();
	pthread_mutex_unlock(&lock);
	return unused;
}

static APART unsigned int serve(int number)
{
	PERFGATE_REGION("request");

	return fill_template(find_row(parse_query(number)));
}

int main(void)
{
	unsigned int checksum = 0;
	pthread_t flusher;

	sem_init(&flush_due, 0, 0);
	sem_init(&flush_begun, 0, 0);
	if (pthread_create(&flusher, NULL, flush_table, NULL))
		return 1;
	for (int i = 1; i <= REQUESTS; i++) {
		checksum ^= serve(i);
		if (i == FLUSH_AFTER && !sem_post(&flush_due))
			sem_wait(&flush_begun);
	}
	pthread_join(flusher, NULL);
	printf("answered %d requests, checksum %08x\n", REQUESTS, checksum);
	return 0;
}
