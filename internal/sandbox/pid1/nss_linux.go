//go:build !netgo || !osusergo

package pid1

// A static glibc crashes on loading the host's name service modules, so a build
// without the tags netgo and osusergo is held to the ones that are built in.

/*
#include <stdlib.h>
#ifdef __GLIBC__
#include <nss.h>
__attribute__((constructor)) static void builtin_name_services(void)
{
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("hosts", "files dns");
}
#endif
*/
import "C"
