/* The optimisers. */

/* A weight or moment that only decays would turn subnormal, and slow every later step. */
INLINED vec flushed(vec x) {
    return vec_if_less(vec_abs(x), vec_splat(1e-20F), vec_zero(), x);
}

INLINED void update_as(const miniml_update *given, const float *gradient, float *weights,
                       float *first, float *second, size_t count, const int optimizer) {
    const miniml_update u = *given;
    const vec momentum = vec_splat(u.momentum);
    for (size_t i = 0; i < count; i += LANES) {
        if (i % MINIML_LINE == 0) {
            miniml_prefetch(weights, i + count);
            miniml_prefetch(first, i + count);
            if (optimizer == MINIML_OPTIMIZER_ADAMW)
                miniml_prefetch(second, i + count);
        }
        const vec w = vec_load(weights + i);
        const vec g = vec_fma(w, vec_splat(u.l2), vec_load(gradient + i));
        const vec push =
            optimizer == MINIML_OPTIMIZER_ADAMW ? vec_mul(g, vec_splat(1 - u.momentum)) : g;
        const vec m = flushed(vec_fma(vec_load(first + i), momentum, push));
        vec direction = m;
        if (optimizer == MINIML_OPTIMIZER_NESTEROV)
            direction = vec_fma(m, momentum, g);
        if (optimizer == MINIML_OPTIMIZER_ADAMW) {
            /* The tiny constant keeps the second moment normal, and is lost beside epsilon. */
            const vec kept =
                vec_fma(vec_load(second + i), vec_splat(u.variance_decay), vec_splat(1e-32F));
            const vec v = vec_fma(vec_mul(g, vec_splat(1 - u.variance_decay)), g, kept);
            vec_store(second + i, v);
            direction = vec_div(m, vec_add(vec_sqrt(v), vec_splat(u.epsilon)));
        }
        vec_store(first + i, m);
        vec_store(weights + i,
                  flushed(vec_fma(direction, vec_splat(-u.rate), vec_mul(w, vec_splat(u.shrink)))));
    }
}

static void update_weights(const miniml_update *update, const float *gradient, float *weights,
                           float *first, float *second, size_t count) {
    if (update->optimizer == MINIML_OPTIMIZER_ADAMW)
        update_as(update, gradient, weights, first, second, count, MINIML_OPTIMIZER_ADAMW);
    else if (update->optimizer == MINIML_OPTIMIZER_SGD)
        update_as(update, gradient, weights, first, second, count, MINIML_OPTIMIZER_SGD);
    else
        update_as(update, gradient, weights, first, second, count, MINIML_OPTIMIZER_NESTEROV);
}
