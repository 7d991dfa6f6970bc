// Stands where Emscripten would, between the C# of a web build and Douki.jslib, which client/js/test/e2e/unity.mjs runs in a browser.
// Mono preloads it. Each call leaves as a line of JSON, with its bytes in hex. It also ends the program if a thread is started.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void (*callback)(int id, int kind, void *data, int count);
static int threads_forbidden;

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
	if (threads_forbidden) {
		fputs("work left the main thread\n", stderr);
		_exit(1);
	}
	__typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
	return real(thread, attributes, run, argument);
}

// Mono starts the threads of its pool and its timers on their first use, so those count too.
void ForbidThreads(void) { threads_forbidden = 1; }

static void begin(const char *name, int id) { printf("[\"%s\",%d", name, id); }

static void bytes(const unsigned char *data, int count) {
	printf(",\"");
	for (int i = 0; i < count; i++) printf("%02x", data[i]);
	printf("\"");
}

static void text(const char *value) {
	if (value) bytes((const unsigned char *)value, strlen(value) + 1);
	else printf(",0");
}

static void end(void) {
	puts("]");
	fflush(stdout);
}

void DoukiListen(void *listener) { callback = listener; begin("DoukiListen", 1); end(); }
void DoukiStop(int id) { begin("DoukiStop", id); end(); }
void DoukiWatchPage(int id) { begin("DoukiWatchPage", id); end(); }
void DoukiWait(int id, int milliseconds) { begin("DoukiWait", id); printf(",%d", milliseconds); end(); }
void DoukiOpen(int id, const char *url) { begin("DoukiOpen", id); text(url); end(); }
void DoukiSend(int id, unsigned char *data, int offset, int count) { begin("DoukiSend", id); bytes(data, offset + count); printf(",%d,%d", offset, count); end(); }
void DoukiFetch(int id, const char *url, const char *authorization, const char *body) { begin("DoukiFetch", id); text(url); text(authorization); text(body); end(); }
void TellPage(const char *what) { begin(what, 0); end(); }

static void read_all(void *into, int count) {
	for (int done = 0, got; done < count; done += got)
		if ((got = read(0, (char *)into + done, count - done)) <= 0) _exit(1);
}

// Gives C# the page's news, each of which is an id, a kind, a count and so many bytes.
void HearPage(int milliseconds) {
	for (struct pollfd input = {0, POLLIN}; poll(&input, 1, milliseconds) > 0; milliseconds = 0) {
		int head[3];
		read_all(head, sizeof head);
		void *data = malloc(head[2] + 1);
		read_all(data, head[2]);
		callback(head[0], head[1], data, head[2]);
		free(data);
	}
}
