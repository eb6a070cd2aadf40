/* SPDX-License-Identifier: 0BSD */
/* Two threads: one handles commands through a table, and one walks a tree. */
#include <pthread.h>
#include <stddef.h>

#define APART __attribute__((noipa))

struct node {
    struct node *left, *right;
};

static APART int fill(volatile char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        text[i] = ' ';
    return text[0];
}

static int show_status(int unit)
{
    volatile char line[100];
    return fill(line, sizeof line) + unit;
}

static int dump_log(int unit)
{
    volatile char page[4000];
    return fill(page, sizeof page) + unit;
}

int (*commands[])(int) = {show_status, dump_log};
int command;

static void *console(void *unused)
{
    return commands[command](0) ? unused : NULL;
}

static APART int height(const struct node *node)
{
    if (!node)
        return 0;
    int left = height(node->left), right = height(node->right);
    return 1 + (left > right ? left : right);
}

static void *indexer(void *tree)
{
    return height(tree) ? tree : NULL;
}

int main(void)
{
    static struct node leaf, root = {&leaf, NULL};
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, console, NULL);
    pthread_create(&threads[1], NULL, indexer, &root);
    pthread_join(threads[0], NULL);
    return pthread_join(threads[1], NULL);
}
