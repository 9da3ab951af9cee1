// SPDX-License-Identifier: GPL-2.0-or-later
/* Encodes an event, asks perf for it, and explains a refusal. */
#include "kernel/trigger/pmu.h"

#include <linux/device.h>

#include "kernel/compat.h"

#define LEAST_CLOCK_PERIOD_NS 10000
#define IBS_PERIOD_STEP 16
#define IBS_FETCH_RANDOM BIT_ULL(57)
#define IBS_OP_DISPATCHED BIT_ULL(19)

struct op_counter_settings op_counter_settings[OP_NR_PMU_SAMPLERS];

static char refusal[320];
static DEFINE_MUTEX(refusal_lock);

struct op_folder_name op_pmu_folder(unsigned int sampler)
{
	struct op_folder_name name;

	if (sampler < OP_NR_COUNTERS)
		snprintf(name.text, sizeof(name.text), "%u", sampler);
	else
		snprintf(name.text, sizeof(name.text), "ibs_%s",
			 sampler == OP_IBS_OP ? "op" : "fetch");
	return name;
}

int op_pmu_refuse(unsigned int sampler, int error, const char *reason)
{
	const char *name = op_counter_settings[sampler].name;
	struct op_folder_name folder = op_pmu_folder(sampler);
	int length = min_t(size_t, strcspn(name, " "), sizeof(refusal) / 2);

	mutex_lock(&refusal_lock);
	if (sampler >= OP_NR_COUNTERS)
		snprintf(refusal, sizeof(refusal), "%s: %s\n", folder.text, reason);
	else if (length)
		snprintf(refusal, sizeof(refusal), "%.*s (counter %u): %s\n", length, name, sampler,
			 reason);
	else
		snprintf(refusal, sizeof(refusal), "counter %u: %s\n", sampler, reason);
	mutex_unlock(&refusal_lock);
	return error;
}

void op_pmu_forget_refusal(void)
{
	mutex_lock(&refusal_lock);
	refusal[0] = '\0';
	mutex_unlock(&refusal_lock);
}

ssize_t op_pmu_read_refusal(char __user *to, size_t size, loff_t *position)
{
	char text[sizeof(refusal)];

	/* The reader's page may take for ever to arrive. */
	mutex_lock(&refusal_lock);
	memcpy(text, refusal, sizeof(text));
	mutex_unlock(&refusal_lock);
	return simple_read_from_buffer(to, size, position, text, strlen(text));
}

/* perf exports no list of PMUs, but they are all devices on one bus, and any event leads to that.
 */
int op_pmu_ibs_type(unsigned int sampler)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	struct op_folder_name name = op_pmu_folder(sampler);
	struct device *device = NULL;
	struct perf_event *event;
	int type = -ENODEV;

	if (!IS_ENABLED(CONFIG_X86))
		return type;
	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);
	if (event->pmu->dev)
		device = bus_find_device_by_name(event->pmu->dev->bus, NULL, name.text);
	if (device)
		type = ((const struct pmu *)dev_get_drvdata(device))->type;
	put_device(device);
	perf_event_release_kernel(event);
	return type;
}

/* On x86, the original's files are the fields of the event-select register. */
static u64 config_of(const struct op_counter_settings *settings)
{
	u64 event = settings->event;

	if (!IS_ENABLED(CONFIG_X86) || settings->type == PERF_TYPE_SOFTWARE ||
	    settings->type == PERF_TYPE_HARDWARE || settings->type == PERF_TYPE_HW_CACHE)
		return event | settings->extra;
	return (event & 0xff) | (event >> 8) << 32 | settings->unit_mask << 8 | settings->extra;
}

static int describe_ibs(unsigned int sampler, struct op_description *description)
{
	struct op_counter_settings *settings = &op_counter_settings[sampler];
	u64 option = sampler == OP_IBS_OP ? IBS_OP_DISPATCHED : IBS_FETCH_RANDOM;
	int type = op_pmu_ibs_type(sampler);

	if (type < 0)
		return op_pmu_refuse(sampler, type, "its PMU has gone");
	settings->count = round_down(settings->count, IBS_PERIOD_STEP);
	description->event.kind = sampler == OP_IBS_OP ? OP_EVENT_IBS_OP : OP_EVENT_IBS_FETCH;
	description->event.period = settings->count;
	description->encoding.type = type;
	description->encoding.config = settings->extra | (settings->ibs_option ? option : 0);
	return 0;
}

/* Why these settings cannot work, although perf would take most of them; or NULL. */
static const char *objection_to(const struct op_counter_settings *settings)
{
	bool software = settings->type == PERF_TYPE_SOFTWARE;
	u64 config = config_of(settings);

	if (!settings->count)
		return "its count is 0";
	if (!settings->kernel && !settings->user)
		return "it samples neither kernel nor user mode";
	if (settings->precise && (software || !IS_ENABLED(CONFIG_X86)))
		return "its PMU has no precise sampling";
	if (software && (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK) &&
	    settings->count < LEAST_CLOCK_PERIOD_NS)
		return "a clock's count must be at least " __stringify(LEAST_CLOCK_PERIOD_NS);
	/* Intel turns branches with a count of 1 into a trace, which never reaches the callback. */
	if (IS_ENABLED(CONFIG_X86) && !software && settings->count == 1)
		return "its count must be at least 2";
	return NULL;
}

/* AMD hands a precise event to IBS, whose periods it must then have. */
static u64 period_of(const struct op_counter_settings *settings)
{
	if (!settings->precise || op_pmu_ibs_type(OP_IBS_OP) < 0)
		return settings->count;
	return max_t(u64, round_down(settings->count, IBS_PERIOD_STEP), OP_IBS_LEAST_PERIOD);
}

int op_pmu_describe(unsigned int sampler)
{
	const struct op_counter_settings *settings = &op_counter_settings[sampler];
	struct op_description *description = &op_session.samplers[sampler];
	const char *objection = objection_to(settings);

	if (objection)
		return op_pmu_refuse(sampler, -EINVAL, objection);
	description->event = (struct op_event){
		.counter = sampler,
		.kind = OP_EVENT_COUNTER,
		.period = period_of(settings),
		.modes = (settings->kernel ? OP_MODE_KERNEL : 0) |
			 (settings->user ? OP_MODE_USER : 0) |
			 (settings->branches ? OP_MODE_BRANCHES : 0),
	};
	description->encoding = (struct op_encoding){ settings->type, config_of(settings),
						      settings->config1, settings->config2 };
	strscpy_pad(description->name, settings->name, sizeof(description->name));
	return sampler < OP_NR_COUNTERS ? 0 : describe_ibs(sampler, description);
}

static void encode(unsigned int sampler, struct perf_event_attr *attr)
{
	const struct op_counter_settings *settings = &op_counter_settings[sampler];
	const struct op_description *description = &op_session.samplers[sampler];

	*attr = (struct perf_event_attr){
		.type = description->encoding.type,
		.size = sizeof(*attr),
		.config = description->encoding.config,
		.config1 = description->encoding.config1,
		.config2 = description->encoding.config2,
		.sample_period = description->event.period,
		.disabled = 1,
		/* Else PEBS gathers samples in batches, which bypass the callback. */
		.wakeup_events = 1,
	};
	if (sampler >= OP_NR_COUNTERS) {
		attr->sample_type = PERF_SAMPLE_RAW;
		return;
	}
	attr->exclude_kernel = attr->exclude_hv = !settings->kernel;
	attr->exclude_user = !settings->user;
	attr->precise_ip = settings->precise;
	if (settings->branches) {
		attr->sample_type = PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY |
					   (settings->kernel ? PERF_SAMPLE_BRANCH_KERNEL : 0) |
					   (settings->user ? PERF_SAMPLE_BRANCH_USER : 0);
	}
}

/* The system call checks the first of these, but perf leaves that to a caller in the kernel. */
static bool can_sample(const struct perf_event *event, unsigned int cpu)
{
	/* These fire anywhere, our own callback included, and with registers that are made up. */
	static const char *const probes[] = { "tracepoint", "kprobe", "uprobe", "breakpoint" };
	const struct pmu *pmu = event->pmu;

	return !(pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT) && !pmu->setup_aux &&
	       event->cpu == cpu && match_string(probes, ARRAY_SIZE(probes), pmu->name ?: "") < 0;
}

static struct perf_event *create(struct perf_event_attr *attr, struct op_counter *counter,
				 unsigned int cpu)
{
	struct perf_event *event;

	if (attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT)
		return ERR_PTR(-EOPNOTSUPP);
	event = perf_event_create_kernel_counter(attr, cpu, NULL, op_hits_overflow, counter);
	/* Apple's PMU insists on this, and IBS refuses it. */
	if (IS_ENABLED(CONFIG_ARM64) && PTR_ERR(event) == -EOPNOTSUPP) {
		struct perf_event_attr host_only = *attr;

		host_only.exclude_guest = 1;
		event = perf_event_create_kernel_counter(&host_only, cpu, NULL, op_hits_overflow,
							 counter);
	}
	if (IS_ERR(event) || can_sample(event, cpu))
		return event;
	perf_event_release_kernel(event);
	return ERR_PTR(-EOPNOTSUPP);
}

static bool is_accepted(struct perf_event_attr *attr, struct op_counter *counter, unsigned int cpu)
{
	struct perf_event *event = create(attr, counter, cpu);

	if (!IS_ERR(event))
		perf_event_release_kernel(event);
	return !IS_ERR(event);
}

/* A PMU gives only a number, so this leaves out one wish after another to see which it minds. */
static const char *explain(int error, struct perf_event_attr *attr, struct op_counter *counter,
			   unsigned int cpu)
{
	if (error == -EBUSY || error == -ENOMEM || error == -EACCES || error == -EPERM)
		return error == -EBUSY	  ? "another user has the PMU to itself"
		       : error == -ENOMEM ? "there is no memory for it"
					  : "the kernel does not permit it";
	if (attr->branch_sample_type) {
		attr->sample_type = attr->branch_sample_type = 0;
		if (is_accepted(attr, counter, cpu))
			return "the PMU keeps no branch records for it";
	}
	if (attr->precise_ip) {
		attr->precise_ip = 0;
		if (is_accepted(attr, counter, cpu))
			return "the PMU cannot sample it that precisely";
	}
	if (attr->exclude_kernel || attr->exclude_user) {
		attr->exclude_kernel = attr->exclude_hv = attr->exclude_user = 0;
		if (is_accepted(attr, counter, cpu))
			return "the PMU cannot tell kernel mode from user mode";
	}
	return error == -EOPNOTSUPP ? "the PMU cannot take samples of it"
				    : "the PMU rejects its encoding or its count";
}

static bool is_ibs(const struct perf_event *event)
{
	return str_has_prefix(event->pmu->name ?: "", "ibs_");
}

/* For a precise event that AMD hands to IBS, which has no filter. The callback has one. */
static struct perf_event *create_unfiltered(struct perf_event_attr attr, struct op_counter *counter,
					    unsigned int cpu)
{
	struct perf_event *event;

	attr.exclude_kernel = attr.exclude_hv = attr.exclude_user = 0;
	event = create(&attr, counter, cpu);
	if (IS_ERR(event) || is_ibs(event))
		return event;
	perf_event_release_kernel(event);
	return ERR_PTR(-EINVAL);
}

static int adopt(struct op_counter *counter, struct perf_event *event)
{
	const char *wanted = op_counter_settings[counter->sampler].pmu;

	/* On ARM, a generic event goes to whichever PMU the CPU has. */
	if (*wanted && strcmp(wanted, event->pmu->name ?: "") != 0) {
		perf_event_release_kernel(event);
		return -ENOENT;
	}
	counter->event = event;
	counter->skids = event->attr.precise_ip || is_ibs(event);
	return 0;
}

/* AMD says that it has no such event, of one that it only cannot sample precisely. */
static bool is_unknown(struct perf_event_attr attr, struct op_counter *counter, unsigned int cpu)
{
	if (!attr.precise_ip)
		return true;
	attr.precise_ip = 0;
	return !is_accepted(&attr, counter, cpu);
}

int op_pmu_open(struct op_counter *counter, unsigned int cpu)
{
	struct perf_event_attr attr;
	struct perf_event *event;
	char reason[128];
	int error;

	encode(counter->sampler, &attr);
	event = create(&attr, counter, cpu);
	if (PTR_ERR(event) == -EINVAL && attr.precise_ip)
		event = create_unfiltered(attr, counter, cpu);
	if (!IS_ERR(event))
		return adopt(counter, event);
	error = PTR_ERR(event);
	/* The first is a CPU that has just gone offline. */
	if (error == -ENODEV || (error == -ENOENT && is_unknown(attr, counter, cpu)))
		return -ENOENT;
	if (error == -ENOENT)
		error = -EOPNOTSUPP;
	snprintf(reason, sizeof(reason), "%s (error %d on CPU %u)",
		 explain(error, &attr, counter, cpu), -error, cpu);
	return op_pmu_refuse(counter->sampler, error, reason);
}
