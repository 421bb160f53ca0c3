AC_INIT([answer], [1])
AC_PROG_CC
AC_OPENMP
AC_CHECK_HEADER([omp.h], [], [AC_MSG_ERROR([no omp.h])])
AC_CHECK_LIB([m], [cos], [], [AC_MSG_ERROR([no libm])])
AC_CHECK_FUNC([no_such_function], [AC_MSG_ERROR([a missing function links])])
AC_OUTPUT
