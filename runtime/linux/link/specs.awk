# SPDX-License-Identifier: 0BSD
# Reads the static library's symbols, in nm's POSIX format, and writes the GCC specs file that
# links it. -u pulls a real function from a library that comes before ours, such as libstdc++ or
# jemalloc, unless the runtime can do without it and says so with a weak reference. Such a reference
# would not pull what only newer releases of libc have.
sub(/^__wrap_/, "") && $2 != "U" && $1 != "memprof_static_link_needs_specs" {
    wrapped[++count] = $1
}
sub(/^__real_/, "") && $2 == "w" { optional[$1] = 1 }
END {
    for (i = 1; i <= count; i++) {
        name = wrapped[i]
        early = name ~ /^_Z|^__cxa_|^__gxx_|alloc|memalign|^free$|^syscall$/ && !(name in optional)
        early = early || (name in optional && name !~ /^_Z|^__|alloc|memalign/)
        pull = name ~ /^_Z|^__cxa_|^__gxx_/ ? " %{!UMEMPROF_LINKS_CXX:-u " name "}" : " -u " name
        wraps = wraps " --wrap=" name (early ? pull : "")
    }
    print "%rename link memprof_link"
    print "%rename lib memprof_lib"
    print "%rename libgcc memprof_libgcc"
    print ""
    # The runtime finds unwind tables through their index.
    print "*memprof_wraps:"
    print "%{!r:%{static|static-pie: --eh-frame-hdr" wraps \
        " --wrap=memprof_static_link_needs_specs}}"
    print ""
    print "*link:"
    print "%(memprof_link) %(memprof_wraps)"
    print ""
    # libgcc has a __wrap_pthread_create of its own, for -fsplit-stack.
    print "*libgcc:"
    print "%{static|static-pie:%{!fsplit-stack:-lmemprof}} %(memprof_libgcc)"
    print ""
    # musl-gcc names a specs file after ours, which replaces both of those.
    print "*link_ssp:"
    print "+ %(memprof_wraps) %{static|static-pie:%{!fsplit-stack:-lmemprof}}"
    print ""
    # GCC groups the libraries of a static link, so libc and the runtime find each other.
    print "*lib:"
    print "-lmemprof %(memprof_lib)"
    print ""
}
