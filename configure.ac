AC_PREREQ([2.69])
AC_INIT([SentVibe], [0.1.0], [], [sentvibe])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([lib/error.c])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-pax -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S
AC_SYS_LARGEFILE

PKG_CHECK_MODULES([DEPS],
    [fuse3 >= 3.10 libseccomp libxxhash >= 0.8 libsodium libcjson libgit2 >= 1.1 libpcre2-8
     yaml-0.1 expat libarchive libmicrohttpd >= 0.9.71 libjwt >= 1.10 libjwt < 3])

dnl SV_FIND_SONAME(MODULE, VARIABLE): for a library that lib/lazy loads on first use.
AC_DEFUN([SV_FIND_SONAME],
    [AC_MSG_CHECKING([for the soname of $1])
     AS_IF([test -z "$$2"],
        [$2=$($OBJDUMP -p "$($PKG_CONFIG --variable=libdir $1)/$1.so" \
                  "$($CC $LDFLAGS -print-file-name=$1.so)" 2>/dev/null |
              sed -n 's/^ *SONAME *//p' | sed 1q)])
     AS_IF([test -z "$$2"], [AC_MSG_ERROR([not found; install binutils, or set $2])])
     AC_MSG_RESULT([$$2])
     AC_ARG_VAR([$2], [the name by which $1 is loaded])
     AC_DEFINE_UNQUOTED([SV_$2], ["$$2"], [The name by which $1 is loaded.])])
AC_CHECK_TOOL([OBJDUMP], [objdump], [false])
AC_SEARCH_LIBS([dlopen], [dl])
SV_FIND_SONAME([libgit2], [LIBGIT2_SONAME])
SV_FIND_SONAME([libarchive], [LIBARCHIVE_SONAME])
SV_FIND_SONAME([libmicrohttpd], [LIBMICROHTTPD_SONAME])
SV_FIND_SONAME([libjwt], [LIBJWT_SONAME])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([make check needs cmocka])])

AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARN_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
-Wvla -Wpointer-arith -Wundef -Wwrite-strings -Wsign-compare -Wno-format-nonliteral"
dnl Clang before 15 calls a variable unused when only its cleanup attribute uses it.
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#if defined __clang__ && __clang_major__ < 15
#error
#endif]])], [], [WARN_CFLAGS="$WARN_CFLAGS -Wno-unused-variable -Wno-unused-but-set-variable"])
AS_IF([test "x$enable_werror" = xyes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])
AC_SUBST([WARN_CFLAGS])

AC_ARG_ENABLE([sanitizers],
    [AS_HELP_STRING([--enable-sanitizers@<:@=thread@:>@],
        [build for testing, with ASan and UBSan, or with ThreadSanitizer; needs clang])])
AS_CASE([${enable_sanitizers:-no}],
    [no], [SANITIZER_CFLAGS=],
    [yes], [SANITIZER_CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all"],
    [thread], [SANITIZER_CFLAGS="-fsanitize=thread -DSV_THREAD_SANITIZED"],
    [AC_MSG_ERROR([--enable-sanitizers takes "thread", or no value])])
AC_SUBST([SANITIZER_CFLAGS])
AS_IF([test -n "$SANITIZER_CFLAGS"],
    [AC_DEFINE([SV_SANITIZED], [1], [Define when built with ASan and UBSan.])])
AM_CONDITIONAL([SANITIZERS], [test -n "$SANITIZER_CFLAGS"])

AC_ARG_VAR([SENTVIBE_TEST_DOWNLOADS],
    [where make check keeps what it gets from npm; build/ in the sources unless given])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
