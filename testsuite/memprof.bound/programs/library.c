/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Compiled without the plugin, for calls.c. lint: GCC only */
#define FRAME(size)                                                                                \
    volatile char frame[size];                                                                     \
    for (unsigned byte = 0; byte < sizeof frame; byte++)                                           \
    frame[byte] = 1

void leaf(void);

void overridden(void)
{
    FRAME(450);
}

void __wrap_wrapped(void)
{
    FRAME(300);
    leaf();
    frame[0] = 2;
}

extern short (*hook)(short);

void library_calls_hook(void)
{
    FRAME(150);
    frame[0] = (char)hook(1);
}

/* The test strips its symbol. */
static float own_method(float number)
{
    FRAME(850);
    return number;
}

float (*library_method(void))(float)
{
    return own_method;
}

void library_calls_back(long (*callback)(long, long))
{
    FRAME(150);
    frame[0] = (char)callback(1, 2);
}
