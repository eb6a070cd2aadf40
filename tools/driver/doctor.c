/* SPDX-License-Identifier: GPL-3.0-or-later */
/* memprof doctor: builds a small program with a compiler, runs it and reads its capture. Each step
   is tried without memprof first, which tells our faults from what the toolchain cannot do. */
#include "config.h"

#include "commands.h"
#include "driver/cache.h"
#include "driver/link.h"
#include "driver/parts.h"
#include "driver/target.h"

#include <argp.h>
#include <stdlib.h>
#include <string.h>

static const char program_text[] = "void *volatile kept;\n"
                                   "__attribute__((noinline, noclone)) void take(void)\n"
                                   "{ kept = __builtin_malloc(4242); }\n"
                                   "int main(void) { take(); return !kept; }\n";
static const char expected_path[] = "^main;take 4242$";
static const char allocator_text[] = "static char heap[8];\n"
                                     "void *malloc(__SIZE_TYPE__ size) { return heap; }\n"
                                     "void free(void *block) {}\n";

struct examination {
    char **command; /* the user's compiler and flags */
    char *self, *directory, *source, *allocator, *plain, *probed, *capture;
    unsigned links;
};

struct link_kind {
    const char *name;
    const char *const *options;
    bool has_own_allocator;
};

static void examination_clear(struct examination *exam)
{
    if (exam->directory)
        remove_tree(exam->directory);
    char *strings[] = {exam->self,  exam->directory, exam->source, exam->allocator,
                       exam->plain, exam->probed,    exam->capture};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(strings[i]);
}
typedef struct examination Examination;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Examination, examination_clear)

static bool prepare(struct examination *exam, GError **error)
{
    if (!(exam->self = g_file_read_link("/proc/self/exe", error)) ||
        !(exam->directory = g_dir_make_tmp("memprof-doctor-XXXXXX", error)))
        return false;
    exam->source = g_build_filename(exam->directory, "program.c", NULL);
    exam->allocator = g_build_filename(exam->directory, "allocator.c", NULL);
    exam->plain = g_build_filename(exam->directory, "plain", NULL);
    exam->probed = g_build_filename(exam->directory, "probed", NULL);
    exam->capture = g_build_filename(exam->directory, "probed.cap", NULL);
    return g_file_set_contents(exam->source, program_text, -1, error) &&
           g_file_set_contents(exam->allocator, allocator_text, -1, error);
}

static GStrv build_command(const struct examination *exam, const struct link_kind *kind)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_addv(command, (const char **)exam->command);
    g_strv_builder_add_many(command, "-w", "-g", "-xc", exam->source,
                            kind->has_own_allocator ? exam->allocator : NULL, NULL);
    g_strv_builder_add(command, "-xnone");
    g_strv_builder_addv(command, (const char **)kind->options);
    return g_strv_builder_end(command);
}

static bool refuse(const char *step, const char *messages)
{
    g_print("%-9s FAILED: %s\n", step, messages);
    return false;
}

/* ---- Running ---- */

static char *emulator_name(const char *triple)
{
    static const char *const names[][2] = {
        {"arm*eb-*", "armeb"}, {"arm*", "arm"},          {"i?86-*", "i386"},
        {"powerpc-*", "ppc"},  {"powerpc64-*", "ppc64"}, {"powerpc64le-*", "ppc64le"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (matches_any(triple, PATTERNS(names[i][0])))
            return g_strconcat("qemu-", names[i][1], NULL);
    return g_strdup_printf("qemu-%.*s", (int)strcspn(triple, "-"), triple);
}

static bool runs(const struct examination *exam, char *const *launcher, const char *program,
                 char **messages)
{
    g_autofree char *output = g_strconcat("MEMPROF_OUTPUT=", exam->capture, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "timeout", "60", "env", "-u", "MEMPROF_RECORD", output, NULL);
    g_strv_builder_addv(builder, (const char **)launcher);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_autofree char *printed = run_quietly(command, PATTERNS(program), messages);
    return printed != NULL;
}

/* What goes before the plain program to make it run, or null if nothing does. */
static GStrv find_launcher(const struct examination *exam, const struct compiler_plan *plan)
{
    char *directly[] = {NULL};
    bool is_own_kind =
        target_has_host_processor(plan) || (g_str_has_prefix(MEMPROF_HOST_TRIPLE, "x86_64-") &&
                                            matches_any(plan->triple, PATTERNS("i?86-*")));
    if (is_own_kind && runs(exam, directly, exam->plain, NULL))
        return g_strdupv(directly);
    /* The loader is in lib/ of some directory above the C library. */
    g_autofree char *emulator = emulator_name(plan->triple);
    g_autofree char *root = target_libc_directory(plan);
    for (char *slash; root && (slash = strrchr(root, '/')) && slash != root;) {
        *slash = '\0';
        char *emulated[] = {emulator, "-L", root, NULL};
        if (runs(exam, emulated, exam->plain, NULL))
            return g_strdupv(emulated);
    }
    return NULL;
}

static bool check_run(struct examination *exam, const struct compiler_plan *plan)
{
    g_auto(GStrv) launcher = find_launcher(exam, plan);
    if (!launcher) {
        g_autofree char *emulator = emulator_name(plan->triple);
        g_print("run:      not tried: this machine cannot run the program, even with %s\n",
                emulator);
        return true;
    }
    g_autofree char *messages = NULL;
    if (!runs(exam, launcher, exam->probed, &messages))
        return refuse("run:", messages);
    g_autofree char *complaint = NULL;
    g_autofree char *paths =
        run_quietly((char *[]){exam->self, NULL},
                    PATTERNS("export", "-f", "folded", "-o", "-", exam->capture), &complaint);
    if (!paths)
        return refuse("run:", complaint);
    if (!g_regex_match_simple(expected_path, paths, G_REGEX_MULTILINE, 0))
        return refuse("run:", "the capture does not have the program's allocation under its path");
    g_print("run:      ok%s%s, and the capture is right\n", *launcher ? " under " : "",
            *launcher ? *launcher : "");
    return true;
}

/* ---- Building ---- */

static bool check_parts(char *const *compiler, const struct compiler_plan *plan, enum part shown)
{
    g_auto(Parts) parts = {0};
    g_autoptr(GError) error = NULL;
    if (!parts_provide(&parts, compiler, plan, parts_runtime_of(plan), &error))
        return refuse("build:", error->message);
    if (shown == PLUGIN)
        g_print("plugin:   %s\n", parts.plugin ? parts.plugin : "none; GCC's own hooks are used");
    else
        g_print("runtime:  %s\n", parts.libraries);
    return true;
}

static char *link_plainly(char *const *compiler, const char *output, char **messages)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (; *compiler; compiler++)
        if (!matches_any(*compiler, PATTERNS("-fplugin-arg-memprof-*", "-lmemprof*")))
            g_strv_builder_add(builder, *compiler);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    return run_quietly(command, PATTERNS("-o", output), messages);
}

static bool check_link(struct examination *exam, const struct link_kind *kind,
                       char **plain_messages)
{
    g_auto(GStrv) command = build_command(exam, kind);
    char **compiler = skip_launchers(command);
    g_autoptr(CompilerPlan) plan = compiler_plan(compiler, NULL);
    g_autofree char *plain = link_plainly(compiler, exam->plain, plain_messages);
    if (!plain || !plan || parts_runtime_of(plan) == NO_RUNTIME) {
        g_print("link:     %s: not tried, as it fails without memprof too\n", kind->name);
        return true;
    }
    if (!check_parts(compiler, plan, parts_runtime_of(plan)))
        return false;

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, exam->self, "cc", NULL);
    g_strv_builder_addv(builder, (const char **)command);
    g_auto(GStrv) through_cc = g_strv_builder_end(builder);
    g_autofree char *messages = NULL;
    g_autofree char *probed = run_quietly(through_cc, PATTERNS("-o", exam->probed), &messages);
    if (!probed && strstr(messages, "memprof_port_"))
        return refuse("link:", "memprof has no port for this processor. Write its two functions as "
                               "porting.md says, and give that file to memprof doctor too.");
    if (!probed || strstr(messages, "without probes"))
        return refuse("link:", messages);
    g_print("link:     %s: ok\n", kind->name);
    exam->links++;
    return target_is_bare_metal(plan) || check_run(exam, plan);
}

static bool check_links(struct examination *exam, const struct compiler_plan *plan)
{
    const struct link_kind as_given = {"as given", PATTERNS(NULL), false};
    const struct link_kind other =
        target_is_bare_metal(plan)
            ? (struct link_kind){"without a C library",
                                 PATTERNS("-nostdlib", "-Wl,-e,main", "-lgcc"), true}
            : (struct link_kind){"with -static", PATTERNS("-static"), false};
    g_autofree char *messages = NULL;
    if (!check_link(exam, &as_given, &messages) ||
        (parts_runtime_of(plan) != STATIC_RUNTIME && !check_link(exam, &other, NULL)))
        return false;
    if (exam->links == 0)
        return refuse("link:", messages);
    if (target_is_bare_metal(plan))
        g_print("run:      not tried: firmware needs its board\n");
    return true;
}

static int examine(char **words)
{
    g_auto(Examination) exam = {.command = words};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) command = NULL;
    g_autoptr(CompilerPlan) plan = NULL;
    if (prepare(&exam, &error)) {
        command = build_command(&exam, &(struct link_kind){.options = PATTERNS(NULL)});
        plan = compiler_plan(skip_launchers(command), &error);
    }
    if (!plan) {
        g_printerr("memprof doctor: %s\n", error->message);
        return EXIT_BAD_INPUT;
    }
    g_autofree char *triple = target_triple(plan);
    g_print("compiler: GCC %s for %s\n", plan->version, triple);
    bool is_ready = check_parts(skip_launchers(command), plan, PLUGIN) && check_links(&exam, plan);
    g_print("verdict:  %s\n", is_ready ? "ready" : "NOT READY");
    return is_ready ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int doctor_main(int argc, char **argv)
{
    static const struct argp parser = {
        .parser = take_command,
        .args_doc = "[COMPILER [FLAG...]]",
        .doc = "Check that COMPILER (by default gcc) works with memprof, given these flags. This "
               "builds the plugin and the runtime if they are missing, compiles and links a small "
               "program, and checks its capture where this machine or QEMU can run it.\v"
               "The exit status is 0 if the compiler is ready to use, and 1 if not.\n\n"
               "Examples:\n  memprof doctor arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb\n"
               "  memprof doctor $CC",
    };
    char **command = (char *[]){"gcc", NULL};
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &command);
    return examine(command);
}

COMMAND("doctor", doctor_main, "Check that a compiler is ready to use")
