// SPDX-License-Identifier: MIT
/*
 * A small server with named regions. It answers GET /search?q=WORD from a list of documents. Its
 * client is a child process, which has no regions and so stays out of the profile.
 *
 *   perfgate record ./server && perfgate report
 */
#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <perfgate/region.h>

#define REQUESTS 500
#define DOCUMENTS 400
#define DOCUMENT_SIZE 256
#define HEADER_LINES 300
#define RESULTS 100
#define MESSAGE_SIZE 65536

/* So that a profile shows these functions, and not only their caller. */
#define STEP __attribute__((noinline))

struct hit {
	const char *document;
	int score;
};

static char documents[DOCUMENTS][DOCUMENT_SIZE];

static char random_letter(void)
{
	return "etaoinsh<& "[random() % 11];
}

STEP static void load_documents(void)
{
	for (int i = 0; i < DOCUMENTS; i++) {
		for (int j = 0; j < DOCUMENT_SIZE - 1; j++)
			documents[i][j] = random_letter();
	}
}

STEP static const char *parse_request(char *request)
{
	PERFGATE_REGION("parse");
	const char *query = request + strcspn(request, "=");

	for (char *c = request; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return *query ? query + 1 : query;
}

STEP static int count_matches(const char *document, const char *query)
{
	int matches = 0;

	for (; document[0]; document++)
		matches += document[0] == query[0] && document[1] == query[1];
	return matches;
}

static int compare_hits(const void *a, const void *b)
{
	return ((const struct hit *)b)->score - ((const struct hit *)a)->score;
}

STEP static void search(struct hit *hits, const char *query)
{
	PERFGATE_REGION("search");

	for (int i = 0; i < DOCUMENTS; i++)
		hits[i] = (struct hit){ documents[i], count_matches(documents[i], query) };
	perfgate_region_push("rank");
	qsort(hits, DOCUMENTS, sizeof(*hits), compare_hits);
	perfgate_region_pop();
}

STEP static char *escape_html(char *out, const char *text)
{
	for (; *text; text++) {
		if (*text == '<' || *text == '&')
			out = stpcpy(out, *text == '<' ? "&lt;" : "&amp;");
		else
			*out++ = *text;
	}
	return out;
}

STEP static size_t render(char *page, const struct hit *hits)
{
	PERFGATE_REGION("render");
	char *out = stpcpy(page, "HTTP/1.1 200 OK\r\n\r\n");

	for (int i = 0; i < RESULTS; i++)
		out = escape_html(stpcpy(out, "<li>"), hits[i].document);
	return out - page;
}

static void answer(int connection, char *request)
{
	PERFGATE_REGION("request");
	static char page[sizeof("&amp;") * (DOCUMENT_SIZE + 1) * RESULTS];
	struct hit hits[DOCUMENTS];

	search(hits, parse_request(request));
	if (write(connection, page, render(page, hits)) < 0)
		err(1, "cannot send the page");
}

static void be_client(int connection)
{
	static char message[MESSAGE_SIZE];

	for (int i = 0; i < REQUESTS; i++) {
		char *end = message + sprintf(message, "GET /search?q=%c%c HTTP/1.1\r\n",
					      random_letter(), random_letter());

		for (int line = 0; line < HEADER_LINES; line++)
			end = stpcpy(end, "Cookie: Flavour=Chocolate\r\n");
		if (write(connection, message, end - message) < 0 ||
		    read(connection, message, sizeof(message)) <= 0)
			err(1, "cannot ask");
	}
}

int main(void)
{
	static char request[MESSAGE_SIZE];
	int ends[2], served = 0;
	ssize_t size;
	pid_t client;

	load_documents();
	client = socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) ? -1 : fork();
	if (client < 0)
		err(1, "cannot start the client");
	if (!client) {
		be_client(ends[1]);
		return 0;
	}
	close(ends[1]);
	for (; (size = read(ends[0], request, sizeof(request) - 1)) > 0; served++) {
		request[size] = '\0';
		answer(ends[0], request);
	}
	wait(NULL);
	printf("answered %d requests\n", served);
	return 0;
}
