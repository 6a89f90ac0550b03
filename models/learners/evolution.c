#include "models/learners/evolution.h"

#include <math.h>

#include "models/learners/backpropagation.h"
#include "models/parallel.h"

enum { INNER_POPULATION = 10, INNER_GENERATIONS = 10, ELITES = 2 };

/* What all individuals share. */
typedef struct {
    const Evolution *task;
    const TrainSettings *settings;
    size_t weight_count;
    const size_t *rows; /* that the split divides */
    size_t row_count, validation_count;
    const Batch *judge; /* the fitness rows */
    double judge_variance;
} Habitat;

typedef struct {
    float *initial, *trained;
    bool *trains; /* the split's chromosome: 1 for a training row, 0 for a validation row */
    uint64_t seed;
    double misfit; /* 1 - R2 */
} Individual;

/* One run of a genetic algorithm, over one kind of chromosome. */
typedef struct {
    const Habitat *habitat;
    Evolve genes; /* EVOLVE_BOTH breeds splits, and gives each the weights of an inner run */
    size_t size, generations;
    bool outermost;
    Random random;
    Individual *members, *children; /* members are sorted, the best first */
    size_t first_untried;
    Batch *training, *validation; /* where all members share one split */
} Population;

static Individual *individuals_create(const Habitat *habitat, size_t count) {
    Individual *individuals = NEW(Individual, count);
    for (size_t i = 0; i < count; i++)
        individuals[i] = (Individual){.initial = NEW(float, habitat->weight_count),
                                      .trained = NEW(float, habitat->weight_count),
                                      .trains = NEW(bool, habitat->row_count)};
    return individuals;
}

static void individuals_destroy(Individual *individuals, size_t count) {
    for (size_t i = 0; i < count; i++) {
        free(individuals[i].initial);
        free(individuals[i].trained);
        free(individuals[i].trains);
    }
    free(individuals);
}

static void copy_individual(const Habitat *habitat, const Individual *from, Individual *to) {
    memcpy(to->initial, from->initial, habitat->weight_count * sizeof(float));
    memcpy(to->trained, from->trained, habitat->weight_count * sizeof(float));
    memcpy(to->trains, from->trains, habitat->row_count * sizeof(bool));
    to->misfit = from->misfit;
}

static Batch *batch_of(const Habitat *habitat, const bool *trains, bool wanted) {
    AUTO_FREE size_t *rows = NEW(size_t, habitat->row_count);
    size_t count = 0;
    for (size_t i = 0; i < habitat->row_count; i++)
        if (trains[i] == wanted)
            rows[count++] = habitat->rows[i];
    return network_batch_create(habitat->task->problem, rows, count);
}

/* Draws the validation rows from the pool of both parents', or with no parents from all rows. */
static void cross_splits(const Habitat *habitat, const bool *mother, const bool *father, Random *random, bool *child) {
    AUTO_FREE size_t *pool = NEW(size_t, habitat->row_count);
    size_t pooled = 0;
    for (size_t i = 0; i < habitat->row_count; i++) {
        child[i] = true;
        if (!mother || !mother[i] || !father[i])
            pool[pooled++] = i;
    }
    random_shuffle(random, pool, pooled);
    for (size_t i = 0; i < habitat->validation_count; i++)
        child[pool[i]] = false;
}

static size_t random_row(const Habitat *habitat, const bool *trains, bool wanted, Random *random) {
    for (;;) {
        const size_t row = random_below(random, habitat->row_count);
        if (trains[row] == wanted)
            return row;
    }
}

static void mutate_split(const Habitat *habitat, Random *random, bool *trains) {
    for (size_t swaps = 1 + habitat->validation_count / 10; swaps > 0; swaps--) {
        const size_t leaving = random_row(habitat, trains, true, random);
        trains[random_row(habitat, trains, false, random)] = true;
        trains[leaving] = false;
    }
}

/* Arithmetic crossover; then about one weight in ten is nudged. */
static void breed_weights(const Habitat *habitat, const float *mother, const float *father, Random *random,
                          float *child) {
    const float share = (float)random_uniform(random);
    for (size_t i = 0; i < habitat->weight_count; i++) {
        child[i] = share * mother[i] + (1 - share) * father[i];
        if (random_uniform(random) < 0.1)
            child[i] += (float)random_between(random, -0.5, 0.5);
    }
}

static void train_individual(const Habitat *habitat, const Batch *training, const Batch *validation,
                             Individual *individual) {
    const TrainSettings *settings = habitat->settings;
    /* Half the usual patience: selection makes up for one individual that stops too soon. */
    const size_t patience = settings->patience ? (settings->patience + 1) / 2 : settings->epochs;
    AUTO(NetworkTrainer) trainer = network_trainer_create(habitat->task->shape, habitat->task->decay);
    memcpy(individual->trained, individual->initial, habitat->weight_count * sizeof(float));
    network_train(trainer, individual->trained, training, validation, settings->epochs, patience);
    individual->misfit = network_mean_error(trainer, individual->trained, habitat->judge) / habitat->judge_variance;
}

static void run_population(Population *population, const Individual *founder, Trace *generations);

static void try_member(void *context, size_t task) {
    const Population *population = context;
    const Habitat *habitat = population->habitat;
    Individual *member = &population->members[population->first_untried + task];
    if (population->genes == EVOLVE_WEIGHTS) {
        train_individual(habitat, population->training, population->validation, member);
    } else if (population->genes == EVOLVE_SPLIT) {
        AUTO(Batch) training = batch_of(habitat, member->trains, true);
        AUTO(Batch) validation = batch_of(habitat, member->trains, false);
        train_individual(habitat, training, validation, member);
    } else {
        Population inner = {habitat, EVOLVE_WEIGHTS, INNER_POPULATION, INNER_GENERATIONS,
                            .random = random_seeded(member->seed, 0)};
        run_population(&inner, member, NULL);
        copy_individual(habitat, &inner.members[0], member);
        individuals_destroy(inner.members, inner.size);
    }
}

static void try_and_sort(Population *population, size_t first_untried) {
    Individual *members = population->members;
    population->first_untried = first_untried;
    for (size_t i = first_untried; i < population->size; i++)
        members[i].seed = random_bits(&population->random);
    run_in_parallel(population->outermost ? population->habitat->settings->threads : 1,
                    population->size - first_untried, try_member, population);
    for (size_t i = 1; i < population->size; i++)
        for (size_t k = i; k > 0 && members[k].misfit < members[k - 1].misfit; k--) {
            const Individual better = members[k];
            members[k] = members[k - 1];
            members[k - 1] = better;
        }
}

/* The better of two at random. */
static const Individual *pick_parent(Population *population) {
    const size_t one = random_below(&population->random, population->size);
    const size_t other = random_below(&population->random, population->size);
    return &population->members[MIN(one, other)];
}

static void next_generation(Population *population) {
    const Habitat *habitat = population->habitat;
    Individual *children = population->children;
    for (size_t i = 0; i < population->size; i++) {
        const Individual *mother = i < ELITES ? &population->members[i] : pick_parent(population);
        copy_individual(habitat, mother, &children[i]);
        if (i < ELITES)
            continue;
        const Individual *father = pick_parent(population);
        if (population->genes == EVOLVE_WEIGHTS) {
            breed_weights(habitat, mother->initial, father->initial, &population->random, children[i].initial);
        } else {
            cross_splits(habitat, mother->trains, father->trains, &population->random, children[i].trains);
            mutate_split(habitat, &population->random, children[i].trains);
        }
    }
    population->children = population->members;
    population->members = children;
    try_and_sort(population, ELITES);
}

/* The members take from the founder the chromosome that this run does not breed. */
static void found_population(Population *population, const Individual *founder) {
    const Habitat *habitat = population->habitat;
    population->members = individuals_create(habitat, population->size);
    for (size_t i = 0; i < population->size; i++) {
        Individual *member = &population->members[i];
        copy_individual(habitat, founder, member);
        if (i > 0 && population->genes == EVOLVE_WEIGHTS)
            network_randomize(habitat->task->shape, &population->random, member->initial);
        else if (i > 0)
            cross_splits(habitat, NULL, NULL, &population->random, member->trains);
    }
    try_and_sort(population, 0);
}

/* Leaves the members for the caller to destroy. */
static void run_population(Population *population, const Individual *founder, Trace *generations) {
    const Habitat *habitat = population->habitat;
    population->training = batch_of(habitat, founder->trains, true);
    population->validation = batch_of(habitat, founder->trains, false);
    population->children = individuals_create(habitat, population->size);
    found_population(population, founder);
    for (size_t generation = 1, stalled = 0;; generation++) {
        const double best = population->members[0].misfit;
        if (generations)
            PUSH(*generations, best);
        if (population->outermost)
            train_progress(habitat->settings, habitat->task->stage, generation, population->generations);
        if (generation == population->generations || (population->outermost && stalled == habitat->settings->stall))
            break;
        next_generation(population);
        stalled = population->members[0].misfit < 0.999 * best ? 0 : stalled + 1;
    }
    individuals_destroy(population->children, population->size);
    network_batch_destroy(population->training);
    network_batch_destroy(population->validation);
}

void evolve_networks(const Evolution *evolution, size_t count, float *weights, Trace *generations) {
    const TrainSettings *settings = evolution->problem->settings;
    Random random = random_seeded(evolution->seed, 0);
    AUTO_FREE size_t *rows = COPY(evolution->rows, evolution->row_count);
    random_shuffle(&random, rows, evolution->row_count);
    const size_t fifth = MAX(evolution->row_count / 5, 1);
    AUTO(Batch) judge = network_batch_create(evolution->problem, rows, fifth);
    const Habitat habitat = {.task = evolution,
                             .settings = settings,
                             .weight_count = network_weight_count(evolution->shape),
                             .rows = rows + fifth,
                             .row_count = evolution->row_count - fifth,
                             .validation_count = fifth,
                             .judge = judge,
                             .judge_variance = total_variance(&judge->y) / (double)judge->y.count};
    Individual *founder = individuals_create(&habitat, 1);
    network_randomize(evolution->shape, &random, founder->initial);
    cross_splits(&habitat, NULL, NULL, &random, founder->trains);
    Population population = {&habitat,          settings->evolve, settings->population, settings->generations,
                             .outermost = true, .random = random};
    run_population(&population, founder, generations);
    for (size_t i = 0; i < count; i++)
        memcpy(weights + i * habitat.weight_count, population.members[i].trained, habitat.weight_count * sizeof(float));
    individuals_destroy(population.members, population.size);
    individuals_destroy(founder, 1);
}
