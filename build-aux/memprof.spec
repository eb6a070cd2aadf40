# SPDX-License-Identifier: GPL-3.0-or-later
# rpmbuild -tb memprof-VERSION.tar.gz
%bcond_without check
%global gcc_version %(gcc -dumpfullversion)

Name:           memprof
Version:        0.1.0
Release:        1%{?dist}
Summary:        Heap, stack and call profiler for programs built with GCC
License:        GPL-3.0-or-later AND 0BSD
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc gcc-c++ gcc-plugin-devel gmp-devel mpfr-devel libmpc-devel make help2man
BuildRequires:  binutils-devel capstone-devel elfutils-devel glib2-devel libzstd-devel ncurses-devel zlib-devel
BuildRequires:  protobuf-c-compiler protobuf-c-devel
%if %{with check}
BuildRequires:  dejagnu glibc-static jq tcllib
%endif
Requires:       %{name}-devel = %{version}-%{release}
Recommends:     %{name}-plugin = %{version}-%{release}
Recommends:     gcc-c++ gmp-devel libmpc-devel make mpfr-devel

%description
memprof shows, from one run of an optimised program, which call path owns the
heap, what leaks, how deep the stack gets and who calls whom how often. This
package has the memprof command, the manual, and the sources from which the
command builds a plugin and a runtime for any other GCC.

%package libs
Summary:        Runtime library of memprof
License:        0BSD

%description libs
Programs that were built with memprof's probes load this library.

%package devel
Summary:        Headers and static runtime library of memprof
License:        0BSD
Requires:       %{name}-libs = %{version}-%{release}

%description devel
The headers of memprof's API, its static runtime and its GCC specs file.

%package plugin
Summary:        GCC plugin of memprof
License:        GPL-3.0-or-later
Requires:       gcc = %{gcc_version}
Requires:       %{name}-devel = %{version}-%{release}

%description plugin
The plugin inserts memprof's probes. It fits only the GCC that it was built for.

%prep
%autosetup

%build
%configure --docdir=%{_docdir}/%{name}
%make_build

%install
%make_install

%check
%if %{with check}
make check TOPICS=portable
%endif

%files
%license COPYING
%{_bindir}/memprof
%{_datadir}/aclocal/memprof.m4
%{_datadir}/bash-completion/completions/memprof
%{_datadir}/cmake/memprof/
%dir %{_datadir}/memprof
%{_datadir}/memprof/memprof.gdb
%{_datadir}/memprof/porting/
%{_datadir}/memprof/source/
%{_docdir}/%{name}/
%{_mandir}/man1/*

%files libs
%license runtime/COPYING
%{_libdir}/libmemprof.so.*

%files devel
%{_includedir}/memprof*
%{_libdir}/libmemprof.a
%{_libdir}/libmemprof.so
%{_libdir}/memprof-*.o
%{_libdir}/memprof.specs
%{_libdir}/memprof.sysroot
%dir %{_libdir}/memprof
%{_libdir}/memprof/include/
%{_libdir}/pkgconfig/memprof.pc
%{_mandir}/man3/*

%files plugin
%{_libdir}/libmemprof-plugin.so
%{_libdir}/memprof.so
%{_libdir}/memprof/*-linux*/
%dir %{_datadir}/memprof
%{_datadir}/memprof/rules/
%{_mandir}/man7/*
