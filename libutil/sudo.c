// SPDX-License-Identifier: GPL-2.0-or-later
/* Hands new files to the user who ran sudo. */
#include "libutil/sudo.h"

#include <endian.h>
#include <linux/posix_acl.h>
#include <sys/xattr.h>

#include "libutil/text.h"

#define ACL_VERSION 2

/* As Linux has it in an extended attribute, little-endian. */
struct acl_entry {
	u16 tag, rights;
	u32 id;
};

/* 0 if there is none. */
static u32 id_from(const char *variable)
{
	const char *text = geteuid() ? NULL : secure_getenv(variable);
	u64 id;

	return text && !parse_u64(text, 10, &id) && id < UINT32_MAX ? id : 0;
}

bool sudo_is_caller(uid_t user)
{
	return user && user == id_from("SUDO_UID");
}

bool sudo_caller_may_write(const struct stat *folder)
{
	if (!id_from("SUDO_UID"))
		return false;
	if (sudo_is_caller(folder->st_uid) || folder->st_mode & S_IWOTH)
		return true;
	return folder->st_mode & S_IWGRP && folder->st_gid && folder->st_gid == id_from("SUDO_GID");
}

static bool is_callers(int fd)
{
	struct stat status;

	return id_from("SUDO_UID") && !fstat(fd, &status) && sudo_is_caller(status.st_uid);
}

void sudo_give(int fd)
{
	(void)!fchown(fd, id_from("SUDO_UID"), (gid_t)-1);
}

void sudo_give_in(int dirfd, int fd)
{
	if (is_callers(dirfd))
		sudo_give(fd);
}

static struct acl_entry acl_entry(u16 tag, mode_t rights, u32 id)
{
	return (struct acl_entry){ htole16(tag), htole16(rights), htole32(id) };
}

void sudo_show_in(int dirfd, int fd)
{
	struct {
		u32 version;
		struct acl_entry entries[5];
	} list = { .version = htole32(ACL_VERSION) };
	struct stat status;

	if (!is_callers(dirfd) || fstat(fd, &status))
		return;
	list.entries[0] = acl_entry(ACL_USER_OBJ, ACL_READ | ACL_WRITE, 0);
	list.entries[1] = acl_entry(ACL_USER, ACL_READ, id_from("SUDO_UID"));
	list.entries[2] = acl_entry(ACL_GROUP_OBJ, status.st_mode & S_IRGRP ? ACL_READ : 0, 0);
	list.entries[3] = acl_entry(ACL_MASK, ACL_READ, 0);
	list.entries[4] = acl_entry(ACL_OTHER, 0, 0);
	fsetxattr(fd, "system.posix_acl_access", &list, sizeof(list), 0);
}
