/* SPDX-License-Identifier: GPL-3.0-or-later */
/* For coverage.md, which explains the empty function. */
void __gcov_merge_add(void);
__attribute__((no_profile_instrument_function)) void __gcov_merge_add(void) {}

int main(void)
{
    return 0;
}
