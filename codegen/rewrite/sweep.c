/* The machinery under the rules. A sweep lists the nodes anew, so that whatever a rule builds lands
 * after its inputs and before its readers, in linear time. */
#include "rewrite/rules.h"

static void follow_replacement(tn_node **link)
{
    if ((*link)->replacement)
        *link = (*link)->replacement;
}

static void replace(tn_node *node, tn_node *replacement)
{
    node->replacement = replacement;
    replacement->uses += node->uses;
    if (!replacement->twin)
        replacement->twin = node->twin;
}

bool tn_sweep(const tn_rewriter *rewriter, tn_rule rule)
{
    tn_graph *graph = rewriter->graph;
    tn_node **nodes = graph->nodes;
    const int count = graph->node_count;
    bool changed = false;
    graph->nodes = NULL;
    graph->node_count = 0;
    for (int i = 0; i < count; i++) {
        tn_node *node = nodes[i];
        for (int j = 0; j < node->input_count; j++)
            follow_replacement(&node->inputs[j]);
        node->id = graph->node_count;
        *TN_APPEND(graph->job, graph->nodes, graph->node_count) = node;
        graph->origin = node->origin;
        tn_node *replacement = rule(rewriter, node);
        if (replacement && replacement != node)
            replace(node, replacement);
        changed |= replacement != NULL;
    }
    for (int i = 0; i < graph->output_count; i++)
        follow_replacement(&graph->outputs[i].node);
    return changed;
}

void tn_remove_dead(tn_graph *graph)
{
    for (int id = 0; id < graph->node_count; id++)
        graph->nodes[id]->uses = 0;
    for (int i = 0; i < graph->output_count; i++)
        graph->outputs[i].node->uses++;
    for (int id = graph->node_count - 1; id >= 0; id--) {
        const tn_node *node = graph->nodes[id];
        for (int i = 0; node->uses && i < node->input_count; i++)
            node->inputs[i]->uses++;
    }
    int kept = 0;
    for (int id = 0; id < graph->node_count; id++) {
        tn_node *node = graph->nodes[id];
        if (node->uses || node->op == TN_OP_INPUT) {
            node->id = kept;
            graph->nodes[kept++] = node;
        }
    }
    graph->node_count = kept;
}
