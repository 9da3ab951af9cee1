// SPDX-License-Identifier: GPL-2.0-or-later
/* The events that libpfm4 knows, each with each of its unit masks under a name of its own. */
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

#include "events/catalog.h"
#include "events/cpu.h"
#include "events/machine.h"
#include "events/terms.h"

/* The only way to have libpfm4 encode for a CPU other than the one that it runs on. */
#define ANY_CPU "LIBPFM_ENCODE_INACTIVE"

static bool start(void)
{
	bool was_set = getenv(ANY_CPU);
	int ret;

	/* The installed library comes only this way, and must leave the environment alone. */
	if (machine_get()->live)
		return pfm_initialize() == PFM_SUCCESS;
	pfm_terminate(); /* it reads the variable only as it starts */
	setenv(ANY_CPU, "1", false);
	ret = pfm_initialize();
	if (!was_set)
		unsetenv(ANY_CPU);
	return ret == PFM_SUCCESS;
}

/* On a hybrid CPU, libpfm4 knows only the first ARM core, but gives Intel's their own types. */
static bool choose_pmu(struct event_encoding *encoding, u32 type)
{
	const struct machine *machine = machine_get();

	if (machine->nr_pmus <= 1)
		return true;
	for (size_t i = 0; i < machine->nr_pmus; i++)
		if (machine->pmus[i].type == type)
			return !terms_set_pmu(encoding, machine->pmus[i].name, NULL);
	return false;
}

/* One that libpfm4 cannot encode without more parameters is left out. */
static int add_event(struct list *list, const char *pmu, const char *event, const char *mask,
		     const char *description)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t argument = { .attr = &attr, .size = sizeof(argument) };
	struct event_encoding encoding = { .type = PERF_TYPE_RAW };
	char name[2 * EVENT_NAME_SIZE];
	int start = snprintf(name, sizeof(name), "%.64s::", pmu);

	snprintf(name + start, sizeof(name) - start, "%s%s%s", event, *mask ? ":" : "", mask);
	if (pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &argument) ||
	    attr.type < PERF_TYPE_RAW || !choose_pmu(&encoding, attr.type))
		return 0;
	encoding.config = attr.config;
	encoding.config1 = attr.config1;
	encoding.config2 = attr.config2;
	raw_clean(&encoding);
	return list_add(list, name + start, description ?: "", &encoding, 0);
}

static int add_masks(struct list *list, const char *pmu, int index)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	int ret = 0;

	if (pfm_get_event_info(index, PFM_OS_NONE, &event))
		return 0;
	/* Masks first, so that an encoding is given the more telling name. */
	for (int i = 0; !ret && i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (!pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) &&
		    mask.type == PFM_ATTR_UMASK)
			ret = add_event(list, pmu, event.name, mask.name, mask.desc);
	}
	return ret ?: add_event(list, pmu, event.name, "", event.desc);
}

static bool is_wanted(const pfm_pmu_info_t *pmu)
{
	const struct cpu_type *type = cpu_type_find(event_cpu_type());

	if (machine_get()->live)
		return pmu->is_present && pmu->type == PFM_PMU_TYPE_CORE;
	return type && type->libpfm && !strcmp(pmu->name, type->libpfm);
}

int libpfm_load(struct list *list, struct error *error)
{
	int ret = 0;

	if (!start())
		return 0;
	for (pfm_pmu_t id = PFM_PMU_NONE; !ret && id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm_get_pmu_info(id, &pmu) || !is_wanted(&pmu))
			continue;
		for (int i = pmu.first_event; !ret && i >= 0; i = pfm_get_event_next(i))
			ret = add_masks(list, pmu.name, i);
	}
	return ret ? error_set(error, ret, "out of memory") : 0;
}
