// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's vdsos, taken from processes of our own, since any other could have changed its copy.
 */
#include <elf.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "daemon/host/host.h"
#include "daemon/messages.h"
#include "daemon/process/procfs.h"
#include "libutil/file.h"

#define MAX_VDSO_BYTES (256 << 10)

#if defined(__x86_64__)
#define COMPAT_MACHINE EM_386
#elif defined(__aarch64__)
#define COMPAT_MACHINE EM_ARM
#elif defined(__powerpc64__)
#define COMPAT_MACHINE EM_PPC
#else
#define COMPAT_MACHINE EM_NONE
#endif

struct vdso {
	u64 start, size;
	void *content;
};

static void locate(pid_t pid, struct vdso *vdso)
{
	AUTO_FREE char *maps = NULL;
	struct announced_mapping mapping;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	if (read_file(AT_FDCWD, path, PROC_MAX_BYTES, &maps, NULL))
		return;
	for (char *rest = maps; proc_next_mapping(&rest, &mapping, NULL);)
		if (!strcmp(mapping.name, "[vdso]"))
			*vdso = (struct vdso){ mapping.start, mapping.end - mapping.start, NULL };
}

static void copy_from(pid_t pid, struct vdso *vdso)
{
	AUTO_FREE void *content = NULL;
	AUTO_CLOSE int fd = -1;
	char path[64];

	locate(pid, vdso);
	if (!vdso->size || vdso->size > MAX_VDSO_BYTES)
		return;
	snprintf(path, sizeof(path), "/proc/%d/mem", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	content = malloc(vdso->size);
	if (fd >= 0 && content &&
	    pread(fd, content, vdso->size, (off_t)vdso->start) == (ssize_t)vdso->size)
		vdso->content = TAKE_PTR(content);
}

/* Executes a 32-bit program that has no code, and that tracing stops before it would need any. */
static void become_compat_process(void)
{
	const struct {
		Elf32_Ehdr file;
		Elf32_Phdr segment;
	} program = {
		{ .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32,
			       __BYTE_ORDER == __LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB,
			       EV_CURRENT },
		  .e_type = ET_EXEC,
		  .e_machine = COMPAT_MACHINE,
		  .e_version = EV_CURRENT,
		  .e_flags = COMPAT_MACHINE == EM_ARM ? EF_ARM_EABI_VER5 : 0,
		  .e_entry = 0x100000,
		  .e_phoff = sizeof(Elf32_Ehdr),
		  .e_phentsize = sizeof(Elf32_Phdr),
		  .e_phnum = 1 },
		{ .p_type = PT_LOAD,
		  .p_vaddr = 0x100000,
		  .p_filesz = sizeof(Elf32_Ehdr),
		  .p_memsz = sizeof(Elf32_Ehdr),
		  .p_flags = PF_R },
	};
	char name[] = "oprofile-vdso";
	char *const arguments[] = { name, NULL };
	int fd = memfd_create(name, MFD_CLOEXEC);

	if (fd >= 0 && !write_all(fd, &program, sizeof(program)) &&
	    !ptrace(PTRACE_TRACEME, 0, NULL, NULL))
		fexecve(fd, arguments, arguments + 1);
	_exit(EXIT_FAILURE);
}

static void copy_compat(struct vdso *vdso)
{
	pid_t pid = fork();
	int status;

	if (!pid)
		become_compat_process();
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) != pid || !WIFSTOPPED(status))
		return;
	if (WSTOPSIG(status) == SIGTRAP)
		copy_from(pid, vdso);
	kill(pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
}

void host_set_vdso(struct host *host, bool compat, const void *content, size_t size)
{
	struct db_image image = { .kind = DB_IMAGE_VDSO, .name = "[vdso]" };

	if (host->vdsos[compat])
		return;
	image.identity.state = content ? DB_IDENTIFIED : DB_UNREADABLE;
	if (content && host_save_image(host, content, size, &image.identity.digest))
		log_line("cannot save the vdso, so its code will have no names");
	else if (content)
		backup_hold_data(host->backup, &image.identity.digest, content, size);
	host->vdsos[compat] = image_create(&image);
}

struct image *host_vdso(struct host *host, bool compat)
{
	const u64 which = compat;
	struct vdso vdso = { 0 };

	if (host->vdsos[compat])
		return host->vdsos[compat];
	if (!host->settings->source.is_foreign) {
		if (compat && !host->settings->in_process)
			copy_compat(&vdso);
		else
			copy_from(getpid(), &vdso);
	}
	if (vdso.content)
		capture_record(host->capture, CAPTURE_VDSO, &which, sizeof(which), vdso.content,
			       vdso.size);
	host_set_vdso(host, compat, vdso.content, vdso.size);
	free(vdso.content);
	return host->vdsos[compat];
}
