// SPDX-License-Identifier: GPL-2.0-or-later
/* The guide's workload: counts made-up words in a hash table that has too few buckets. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef BUCKETS
#define BUCKETS 32
#endif

/* Each step stays a function of its own, as it would in a larger program. */
#define STEP __attribute__((noinline))

struct word {
	struct word *next;
	long count;
	char text[8];
};

static struct word *table[BUCKETS];

static STEP void next_word(char *text, size_t size)
{
	snprintf(text, size, "w%d", rand() % 4096);
}

static STEP unsigned int hash(const char *text)
{
	unsigned int sum = 2166136261;

	while (*text)
		sum = (sum ^ *text++) * 16777619;
	return sum;
}

static STEP struct word *find(struct word *word, const char *text)
{
	while (word && memcmp(word->text, text, sizeof(word->text)))
		word = word->next;
	return word;
}

static STEP long count(const char *text)
{
	struct word **bucket = &table[hash(text) % BUCKETS];
	struct word *word = find(*bucket, text);

	if (!word) {
		word = calloc(1, sizeof(*word));
		if (!word)
			exit(1);
		memcpy(word->text, text, sizeof(word->text));
		word->next = *bucket;
		*bucket = word;
	}
	return ++word->count;
}

int main(void)
{
	long distinct = 0;

	for (int i = 0; i < 1000000; i++) {
		char text[8] = "";

		next_word(text, sizeof(text));
		distinct += count(text) == 1;
	}
	printf("%ld distinct words\n", distinct);
	return 0;
}
