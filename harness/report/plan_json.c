#include "report/plan.h"

#include <math.h>

static void write_ports(json *out, const char *key, const tn_plan *plan,
                        const tn_port_info *(*port_at)(const tn_plan *, int))
{
    json_open(out, key, '[');
    const tn_port_info *port;
    for (int i = 0; (port = port_at(plan, i)); i++) {
        json_open(out, NULL, '{');
        json_text(out, "name", port->name);
        json_text(out, "type", tn_type_name(port->type));
        json_shape(out, "shape", &port->shape);
        if (port_at == tn_plan_input)
            json_bool(out, "fixed", port->fixed);
        if (port->scale != 0) {
            json_number(out, "scale", port->scale);
            json_number(out, "zero_point", port->zero_point);
        }
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_pass(json *out, const tn_plan *plan, const tn_pass_info *pass)
{
    json_text(out, "name", pass->name);
    json_text(out, "kernel", pass->kernel);
    json_bool(out, "added", pass->added);
    json_open(out, "nodes", '[');
    for (int i = 0; i < pass->node_count; i++)
        json_text(out, NULL, tn_plan_node(plan, pass->nodes[i])->name);
    json_close(out, ']');
    json_open(out, "activations", '[');
    for (int i = 0; i < pass->activation_count; i++)
        json_text(out, NULL, pass->activations[i]);
    json_close(out, ']');
    json_number(out, "draws", pass->draw_count);
    json_number(out, "program", pass->program);
    json_bool(out, "blend", pass->blend);
    json_text(out, "blend_reason", pass->blend_reason);
    json_number(out, "macs", (double)pass->macs);
    json_number(out, "bytes_read", (double)pass->bytes_read);
    json_number(out, "bytes_written", (double)pass->bytes_written);
}

static void write_nodes(json *out, const tn_plan *plan)
{
    json_open(out, "nodes", '[');
    for (int i = 0; i < tn_plan_get_info(plan)->node_count; i++) {
        const tn_node_info *node = tn_plan_node(plan, i);
        json_open(out, NULL, '{');
        json_text(out, "name", node->name);
        json_text(out, "op", node->op);
        json_text(out, "status", node_status_name(node->status));
        json_number(out, "pass", node->pass < 0 ? NAN : (double)node->pass);
        json_close(out, '}');
    }
    json_close(out, ']');
}

void plan_write_json(json *out, const tn_plan *plan,
                     void (*extend_pass)(json *out, int pass, const void *user), const void *user)
{
    const tn_plan_info *info = tn_plan_get_info(plan);
    json_number(out, "programs", info->program_count);
    json_number(out, "draws", info->draw_count);
    json_number(out, "macs", (double)info->macs);
    json_number(out, "texture_bytes", (double)info->texture_bytes);
    json_number(out, "weight_bytes", (double)info->weight_bytes);
    json_shape(out, "largest_texture",
               &(tn_shape){3, {info->largest_width, info->largest_height, info->largest_layers}});
    write_ports(out, "inputs", plan, tn_plan_input);
    write_ports(out, "outputs", plan, tn_plan_output);
    json_open(out, "passes", '[');
    for (int i = 0; i < info->pass_count; i++) {
        json_open(out, NULL, '{');
        write_pass(out, plan, tn_plan_pass(plan, i));
        if (extend_pass)
            extend_pass(out, i, user);
        json_close(out, '}');
    }
    json_close(out, ']');
    write_nodes(out, plan);
}
