#include "report/plan.h"

#include "report/text.h"

#include <stdlib.h>

int pass_main_node(const tn_plan *plan, int pass)
{
    const tn_pass_info *info = tn_plan_pass(plan, pass);
    for (int i = 0; i < info->node_count; i++)
        if (tn_plan_node(plan, info->nodes[i])->status == TN_NODE_EXECUTED)
            return info->nodes[i];
    return info->node_count ? info->nodes[0] : -1;
}

char *pass_operators(const tn_plan *plan, int pass)
{
    const tn_pass_info *info = tn_plan_pass(plan, pass);
    if (info->node_count == 0)
        return string_format("%s (added)", info->kernel);
    char *text = NULL;
    for (int i = 0; i < info->node_count; i++)
        string_append(&text, "+", tn_plan_node(plan, info->nodes[i])->op);
    return text;
}

const char *node_status_name(tn_node_status status)
{
    static const char *const NAMES[] = {[TN_NODE_FOLDED] = "folded",
                                        [TN_NODE_VIEW] = "view",
                                        [TN_NODE_FUSED] = "fused",
                                        [TN_NODE_EXECUTED] = "executed"};
    return NAMES[status];
}

static void print_port(const char *role, int index, const tn_port_info *port, FILE *file)
{
    char quantization[64] = "";
    if (port->scale != 0)
        snprintf(quantization, sizeof quantization, ", scale %g, zero point %d", port->scale,
                 port->zero_point);
    print_line(file, "%-6s %d  %s: %s %s%s%s", role, index, port->name, tn_type_name(port->type),
               shape_text(&port->shape).chars, quantization,
               port->fixed ? ", fixed at compile time" : "");
}

static void print_pass(const tn_plan *plan, int index, FILE *file)
{
    const tn_pass_info *pass = tn_plan_pass(plan, index);
    char *operators = pass_operators(plan, index);
    print_line(file, "%4d  %-9s  %-16s  %5d  %7s  %-22s  %s", index, pass->kernel,
               shape_text(&pass->shape).chars, pass->draw_count,
               pass->macs ? amount_text((double)pass->macs, "").chars : "-", operators, pass->name);
    free(operators);
    if (*pass->blend_reason)
        print_line(file, "%17s%s: %s", "", pass->blend ? "blends" : "no blending",
                   pass->blend_reason);
}

void plan_print_totals(const tn_plan *plan, FILE *file)
{
    const tn_plan_info *info = tn_plan_get_info(plan);
    int nodes[TN_NODE_EXECUTED + 1] = {0};
    for (int i = 0; i < info->node_count; i++)
        nodes[tn_plan_node(plan, i)->status]++;
    fprintf(file, "Passes: %d; draws: %d; programs: %d; multiply-adds: %s\n", info->pass_count,
            info->draw_count, info->program_count, amount_text((double)info->macs, "").chars);
    fprintf(file, "Nodes: %d executed, %d fused, %d as free views, %d folded\n",
            nodes[TN_NODE_EXECUTED], nodes[TN_NODE_FUSED], nodes[TN_NODE_VIEW],
            nodes[TN_NODE_FOLDED]);
    fprintf(file, "Memory: %s of textures and %s of weights; the largest texture is %dx%dx%d\n",
            amount_text((double)info->texture_bytes, "B").chars,
            amount_text((double)info->weight_bytes, "B").chars, info->largest_width,
            info->largest_height, info->largest_layers);
}

void plan_print(const tn_plan *plan, FILE *file)
{
    const tn_plan_info *info = tn_plan_get_info(plan);
    for (int i = 0; i < info->input_count; i++)
        print_port("input", i, tn_plan_input(plan, i), file);
    for (int i = 0; i < info->output_count; i++)
        print_port("output", i, tn_plan_output(plan, i), file);
    fprintf(file, "\n%4s  %-9s  %-16s  %5s  %7s  %-22s  %s\n", "pass", "kernel", "result", "draws",
            "MACs", "operators", "name");
    for (int i = 0; i < info->pass_count; i++)
        print_pass(plan, i, file);
    fputc('\n', file);
    plan_print_totals(plan, file);
}

void plan_print_nodes(const tn_plan *plan, FILE *file)
{
    fprintf(file, "%-24s  %-8s  %4s  %s\n", "operator", "status", "pass", "name");
    for (int i = 0; i < tn_plan_get_info(plan)->node_count; i++) {
        const tn_node_info *node = tn_plan_node(plan, i);
        char pass[16] = "-";
        if (node->pass >= 0)
            snprintf(pass, sizeof pass, "%d", node->pass);
        print_line(file, "%-24s  %-8s  %4s  %s", node->op, node_status_name(node->status), pass,
                   node->name);
    }
}
