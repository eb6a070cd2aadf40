/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Runs Lua on a Cortex-M3, and prints what its allocator callback counted.
   lint: GCC only, and with Lua's headers. */
#include "board.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>

static const char script[] =
    "local function tree(depth)\n"
    "  if depth == 0 then return {} end\n"
    "  return {tree(depth - 1), tree(depth - 1)}\n"
    "end\n"
    "for i = 1, 20 do\n"
    "  assert(not pcall(error, tree(6)))\n"
    "  assert(coroutine.wrap(function() coroutine.yield(('x'):rep(i * 50)) end)())\n"
    "end";

static uint32_t allocations, frees, bytes, live, peak;

static void *allocate(void *unused, void *block, size_t old_size, size_t size)
{
    (void)unused;
    if (block) {
        frees++;
        live -= old_size;
    }
    if (!size) {
        free(block);
        return NULL;
    }
    allocations++;
    bytes += size;
    live += size;
    peak = live > peak ? live : peak;
    return realloc(block, size);
}

int main(void)
{
    lua_State *lua = lua_newstate(allocate, NULL);
    luaL_requiref(lua, LUA_GNAME, luaopen_base, 1);
    luaL_requiref(lua, LUA_STRLIBNAME, luaopen_string, 1);
    luaL_requiref(lua, LUA_COLIBNAME, luaopen_coroutine, 1);
    int failed = luaL_dostring(lua, script);
    lua_close(lua);
    board_print_number("allocations", allocations);
    board_print_number("frees", frees);
    board_print_number("bytes_allocated", bytes);
    board_print_number("peak_bytes", peak);
    board_print_number("live_bytes", live);
    return failed;
}
