/* SPDX-License-Identifier: 0BSD */
/* The plugin asks for this in firmware that programs the MPU. */
const char memprof_with_mpu = 0;
