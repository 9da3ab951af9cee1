# SPDX-License-Identifier: GPL-2.0-or-later
# make dist && rpmbuild -tb build/oprofile-VERSION.tar.gz

Name:           oprofile
Version:        2.0.0
Release:        1%{?dist}
Summary:        System-wide sampling profiler
License:        GPL-2.0-or-later AND LGPL-2.1-or-later
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc make scdoc pkgconf-pkg-config systemd-rpm-macros
BuildRequires:  binutils-devel elfutils-devel elfutils-debuginfod-client-devel elfutils-libelf-devel
BuildRequires:  json-c-devel libpfm-devel libzstd-devel ncurses-devel popt-devel systemd-devel
BuildRequires:  protobuf-c-compiler protobuf-c-devel xxhash-devel xz-devel zlib-devel
Requires(pre):  shadow-utils
Recommends:     %{name}-dkms = %{version}-%{release}

%global settings PREFIX=%{_prefix} LIBDIR=%{_libdir} WERROR= V=1

%description
OProfile shows where a program, or a whole machine, spends its time. It records
whole stacks of binaries that have no frame pointers, and can stay on for weeks.

%package devel
Summary:        Headers for liboprofile and libopagent
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description devel
liboprofile reads OProfile's sessions; libopagent names generated code.

%package dkms
Summary:        OProfile's kernel module
BuildArch:      noarch
Requires:       dkms

%description dkms
The source of OProfile's driver, which DKMS builds for each kernel.

%prep
%autosetup

%build
%set_build_flags
%make_build %{settings} all man

%install
%make_install %{settings} install-dkms
# The Java agent is built only where there is a JDK.
find %{buildroot}%{_libdir} -type d -name oprofile -printf "%{_libdir}/%%f\n" >agent.files
echo %{_libdir}/libopagent.so.1 >>agent.files

%pre
groupadd --system --force %{name}

%post
%systemd_post %{name}.service

%preun
%systemd_preun %{name}.service
[ "$1" -ne 0 ] || opcontrol --deinit || :

%postun
%systemd_postun_with_restart %{name}.service

%post dkms
dkms add -m %{name} -v %{version} --rpm_safe_upgrade || :
dkms install -m %{name} -v %{version} || :

%preun dkms
if [ "$1" -eq 0 ] && [ -d /sys/module/%{name} ]; then
	opcontrol --deinit || { umount --all --types oprofilefs && rmmod %{name}; } || :
fi
dkms remove -m %{name} -v %{version} --all --rpm_safe_upgrade || :

%files -f agent.files
%license COPYING
%{_bindir}/op*
%{_libdir}/liboprofile.so.1
%{_prefix}/lib/systemd/system/%{name}.service
%{_prefix}/lib/sysusers.d/%{name}.conf
%{_prefix}/lib/tmpfiles.d/%{name}.conf
%{_datadir}/bash-completion/completions/op*
%doc %{_datadir}/doc/%{name}
%{_mandir}/man1/op*
%{_mandir}/man5/daemonrc.5*

%files devel
%{_includedir}/%{name}
%{_libdir}/*.so
%{_libdir}/pkgconfig/oprofile.pc

%files dkms
%{_usrsrc}/%{name}-%{version}
