/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a counter's settings to a perf event, or to the reason why there can be none. */
#pragma once

#include "kernel/trigger/pmu_overflow.h"

/* Below this, op sampling can flood a CPU with interrupts; later kernels refuse it too. */
#define OP_IBS_LEAST_PERIOD 0x90

/* What the files of a counter's folder, or of an IBS folder, hold. Under the session's lock. */
struct op_counter_settings {
	u64 enabled, count, kernel, user;
	u64 event, unit_mask, extra;
	u64 type, config1, config2, precise, branches;
	u64 ibs_option; /* rand_enable, or dispatched_ops */
	char name[OP_NAME_SIZE];
	char pmu[OP_NAME_SIZE]; /* if not empty, CPUs with another PMU are left out */
};

extern struct op_counter_settings op_counter_settings[OP_NR_PMU_SAMPLERS];

/* The name of a sampler's folder, which for IBS is that of its PMU too. */
struct op_folder_name {
	char text[sizeof("ibs_fetch")];
};

struct op_folder_name op_pmu_folder(unsigned int sampler);

/* The perf type of an IBS sampler's PMU, or a negative errno. */
int op_pmu_ibs_type(unsigned int sampler);

/* Describes an enabled sampler in op_session. */
int op_pmu_describe(unsigned int sampler);

/* Gives @counter a disabled event. -ENOENT, which is not yet a refusal, if no PMU of @cpu has it.
 */
int op_pmu_open(struct op_counter *counter, unsigned int cpu);

/* Keeps the reason for the "error" file, and returns @error. The two above do so themselves. */
int op_pmu_refuse(unsigned int sampler, int error, const char *reason);
void op_pmu_forget_refusal(void);
ssize_t op_pmu_read_refusal(char __user *to, size_t size, loff_t *position);
