/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Debug files from the servers that DEBUGINFOD_URLS names. */
#pragma once

/*
 * A descriptor or a negative errno. Unless that variable is set, nothing is asked or loaded.
 * A server that fails to answer is not asked again by this process.
 */
int debuginfod_open_debug_file(const char *build_id);

/* Has @report called with a message for each server that is given up. */
void debuginfod_report_to(void (*report)(const char *message));
