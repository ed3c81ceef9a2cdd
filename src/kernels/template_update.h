/* The optimisers. */

#define UPDATED_LEAD 6 /* how many listed rows ahead the optimiser's arrays are fetched */

/* A weight or moment that only decays would turn subnormal, and slow every later step. */
INLINED vec flushed(vec x) {
    return vec_if_less(vec_abs(x), vec_splat(1e-20F), vec_zero(), x);
}

/* Each row of a gradient, with the parameters that it is for. */
typedef struct updated {
    const miniml_cells *gradient;
    const uint32_t *rows; /* or NULL for one row */
    float *weights, *first, *second;
} updated;

/* Without momentum, the first moment is neither read nor written. */
INLINED void update_vector(const miniml_update *u, vec gradient, const updated *p, size_t at,
                           const int optimizer, const bool has_momentum) {
    const vec momentum = vec_splat(u->momentum);
    const vec w = vec_load(p->weights + at);
    const vec g = vec_fma(w, vec_splat(u->l2), gradient);
    vec direction = g;
    if (has_momentum) {
        const vec push =
            optimizer == MINIML_OPTIMIZER_ADAMW ? vec_mul(g, vec_splat(1 - u->momentum)) : g;
        const vec m = flushed(vec_fma(vec_load(p->first + at), momentum, push));
        vec_store(p->first + at, m);
        direction = optimizer == MINIML_OPTIMIZER_NESTEROV ? vec_fma(m, momentum, g) : m;
    }
    if (optimizer == MINIML_OPTIMIZER_ADAMW) {
        /* The tiny constant keeps the second moment normal, and is lost beside epsilon. */
        const vec kept =
            vec_fma(vec_load(p->second + at), vec_splat(u->variance_decay), vec_splat(1e-32F));
        const vec v = vec_fma(vec_mul(g, vec_splat(1 - u->variance_decay)), g, kept);
        vec_store(p->second + at, v);
        direction = vec_div(direction, vec_add(vec_sqrt(v), vec_splat(u->epsilon)));
    }
    vec_store(p->weights + at,
              flushed(vec_fma(direction, vec_splat(-u->rate), vec_mul(w, vec_splat(u->shrink)))));
}

INLINED void update_as(const miniml_update *given, const updated *parameters, const int optimizer,
                       const bool has_momentum) {
    const miniml_update u = *given;
    const updated p = *parameters;
    const miniml_cells gradient = *p.gradient;
    const size_t count = gradient.stride;
    for (size_t r = 0; r < gradient.rows; r++) {
        const size_t at = p.rows ? p.rows[r] * count : 0;
        const size_t ahead =
            (p.rows ? p.rows[miniml_min(r + UPDATED_LEAD, gradient.rows - 1)] : 1) * count;
        for (size_t i = 0; i < count; i += LANES) {
            if (i % MINIML_LINE == 0) {
                miniml_prefetch(p.weights, ahead + i);
                if (has_momentum)
                    miniml_prefetch(p.first, ahead + i);
                if (optimizer == MINIML_OPTIMIZER_ADAMW)
                    miniml_prefetch(p.second, ahead + i);
            }
            update_vector(&u, vec_load(gradient.values + r * count + i), &p, at + i, optimizer,
                          has_momentum);
        }
    }
}

static void update_rows(const miniml_update *update, const miniml_cells *gradient,
                        const uint32_t *rows, float *weights, float *first, float *second) {
    updated p = {gradient, rows, NULL, NULL, NULL};
    p.weights = weights;
    p.first = first;
    p.second = second;
    if (update->optimizer == MINIML_OPTIMIZER_ADAMW && update->momentum == 0)
        update_as(update, &p, MINIML_OPTIMIZER_ADAMW, false);
    else if (update->optimizer == MINIML_OPTIMIZER_ADAMW)
        update_as(update, &p, MINIML_OPTIMIZER_ADAMW, true);
    else if (update->momentum == 0)
        update_as(update, &p, MINIML_OPTIMIZER_SGD, false);
    else if (update->optimizer == MINIML_OPTIMIZER_SGD)
        update_as(update, &p, MINIML_OPTIMIZER_SGD, true);
    else
        update_as(update, &p, MINIML_OPTIMIZER_NESTEROV, true);
}

static void update_weights(const miniml_update *update, const float *gradient, float *weights,
                           float *first, float *second, size_t count) {
    update_rows(update, &(miniml_cells){miniml_unconst(gradient), 1, count, count}, NULL, weights,
                first, second);
}

INLINED vec decayed(const miniml_decay *d, vec steps, vec w, const float *second) {
    vec share = vec_splat(d->share);
    if (d->adaptive > 0) {
        const vec least = vec_fma(vec_abs(w), vec_splat(d->l2), vec_splat(d->epsilon));
        const vec root = vec_add(vec_sqrt(vec_load(second)), least);
        share = vec_add(share, vec_div(vec_splat(d->adaptive), root));
    }
    return flushed(vec_mul(w, vec_exp(vec_mul(share, vec_sub(vec_zero(), steps)))));
}

static void decay_weights(const miniml_decay *given, const float *steps, size_t steps_step,
                          float *weights, const float *second, size_t count) {
    const miniml_decay d = *given;
    for (size_t i = 0; i < count; i += LANES) {
        const vec slept = steps_step ? vec_load(steps + i) : vec_splat(*steps);
        vec_store(weights + i, decayed(&d, slept, vec_load(weights + i), miniml_beyond(second, i)));
    }
}
