// SPDX-License-Identifier: GPL-3.0-or-later
// Types of what new allocates, and none where two calls on a line disagree.
// { dg-do run }
// { dg-require thumb2 }
#include "check.h"

#include <stdlib.h>
#include <string.h>
#include <vector>

struct Built {
    NOINLINE Built() : value(1) {}
    int value;
};
struct Element {
    char bytes[7];
};
static const char *volatile text = "abcd";
static Element *volatile element;
static char *volatile copy;

int main()
{
    KEEP(new Built);
    KEEP(new std::vector<Element>(3));
    element = static_cast<Element *>(malloc(sizeof *element)), copy = strdup(text);
}

// { dg-final { type-is Built 4; type-is Element 21 } }
// { dg-final { jq-is {[.paths[] | select(.live_bytes | IN(5, 7)) | .type]} {["unknown","unknown"]} } }
