// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses oprofiled's --events and --ext-feature. */
#include "daemon/module/event_names.h"

#include <string.h>
#include <strings.h>

#include "events/ibs.h"
#include "libutil/text.h"

#define MAX_GIVEN 256

/* The numbers after a name. Our form begins with COUNT. */
enum {
	NUMBER,
	COUNTER,
	COUNT,
	UNIT_MASK,
	KERNEL,
	USER,
	NR_FIELDS
};

static int set_name(struct event *event, const char *name)
{
	const struct ibs_event *derived = ibs_event_named(name);

	if (!*name || strlen(name) >= sizeof(event->name))
		return -EINVAL;
	snprintf(event->name, sizeof(event->name), "%s", derived ? derived->name : name);
	event->number = derived ? derived->number : EVENT_IBS_ALL;
	if (derived)
		event->unit = ibs_event_unit(derived);
	else if (!strcasecmp(name, "ibs_fetch"))
		event->unit = EVENT_IBS_FETCH;
	else if (!strcasecmp(name, "ibs_op"))
		event->unit = EVENT_IBS_OP;
	else if (!strncasecmp(name, "ibs_", strlen("ibs_")))
		return -ENOENT;
	else
		event->unit = EVENT_COUNTER;
	return 0;
}

static int parse_fields(const char *text, u64 *values)
{
	AUTO_FREE char *copy = strdup(text);
	char *rest = copy;
	size_t count = 1;

	for (const char *colon = text; (colon = strchr(colon, ':')); colon++)
		count++;
	if (!copy || count > NR_FIELDS)
		return -EINVAL;
	for (size_t i = count == NR_FIELDS ? NUMBER : COUNT; rest; i++) {
		const char *field = strsep(&rest, ":");

		if (i == NR_FIELDS || (*field && parse_u64(field, 0, &values[i])))
			return -EINVAL;
	}
	return 0;
}

static int add(struct given_events *given, const char *name, const char *fields,
	       struct error *error)
{
	u64 values[NR_FIELDS] = { [COUNTER] = given->next_counter, [KERNEL] = 1, [USER] = 1 };
	struct event event = { 0 };
	int ret = set_name(&event, name);

	if (ret == -ENOENT)
		return error_set(error, ret, "there is no IBS event '%s'; doc/ibs.md lists them",
				 name);
	if (ret || (fields && parse_fields(fields, values)))
		return error_set(
			error, EINVAL,
			"the event '%s' is not NAME[:COUNT[:UNITMASK[:KERNEL[:USER]]]] with numbers, nor NAME:NUMBER:COUNTER:COUNT:UNITMASK:KERNEL:USER",
			name);
	if (given->events.count == MAX_GIVEN)
		return error_set(error, E2BIG, "at most %d events can be named", MAX_GIVEN);
	event.count = values[COUNT];
	event.unit_mask = values[UNIT_MASK];
	event.kernel = values[KERNEL];
	event.user = values[USER];
	given->next_counter += event.unit == EVENT_COUNTER;
	if (vec_push(&given->events, (struct given_event){ event, values[COUNTER] }))
		return error_set(error, ENOMEM, "out of memory");
	return 0;
}

int given_events_add(struct given_events *given, const char *list, struct error *error)
{
	AUTO_FREE char *copy = strdup(list);
	char *rest = copy;
	int ret = copy ? 0 : error_set(error, ENOMEM, "out of memory");

	/* The original passes an empty list in timer mode. */
	for (char *fields; !ret && (fields = event_split(&rest));) {
		const char *name = strsep(&fields, ":");

		if (*name || fields)
			ret = add(given, name, fields, error);
	}
	return ret;
}

int given_events_add_ibs(struct given_events *given, const char *text, struct error *error)
{
	AUTO_FREE char *copy = strdup(text);
	char *rest = copy;
	int ret = 0;

	if (!copy)
		return error_set(error, ENOMEM, "out of memory");
	if (strcmp(strsep(&rest, ":"), "ibs") != 0 || !rest)
		ret = -EINVAL;
	for (char *fields; !ret && (fields = strsep(&rest, "|"));) {
		const char *unit = strsep(&fields, ":");
		char *names = strsep(&fields, ":");

		if (*unit && (!fields || (strcmp(unit, "fetch") != 0 && strcmp(unit, "op") != 0)))
			ret = -EINVAL;
		for (const char *name; !ret && (name = strsep(&names, ","));) {
			ret = add(given, name, fields, error);
			if (ret)
				return ret;
		}
	}
	if (ret)
		return error_set(
			error, ret,
			"--ext-feature takes ibs:fetch:NAME,...:COUNT:UNITMASK|op:NAME,...:COUNT:UNITMASK");
	return 0;
}
