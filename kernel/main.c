// SPDX-License-Identifier: GPL-2.0-or-later
/* Loading and unloading. A mount or an open file holds the module, so there is nothing to stop. */
#include <linux/module.h>

#include "kernel/fs/files.h"
#include "kernel/sample/deferred.h"
#include "kernel/sample/exec.h"
#include "kernel/sample/unwind_tables.h"

static int __init op_init(void)
{
	int ret;

	if (IS_ENABLED(CONFIG_PREEMPT_RT)) {
		pr_err("oprofile: PREEMPT_RT is not supported: there an interrupt may not try the mmap lock\n");
		return -EOPNOTSUPP;
	}
	op_tables_init();
	ret = op_deferred_init();
	if (ret)
		return ret;
	op_exec_init();
	ret = register_filesystem(&op_fs_type);
	if (ret) {
		op_exec_exit();
		op_deferred_exit();
	}
	return ret;
}

static void __exit op_exit(void)
{
	unregister_filesystem(&op_fs_type);
	op_exec_exit();
	op_deferred_exit();
}

module_init(op_init);
module_exit(op_exit);
MODULE_ALIAS_FS("oprofilefs");
MODULE_DESCRIPTION("OProfile system profiler");
MODULE_LICENSE("GPL");
