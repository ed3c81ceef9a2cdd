/* Starting points for an autoencoder whose decoder mirrors its encoder. */
#ifndef MINIML_TRAIN_PRETRAIN_H
#define MINIML_TRAIN_PRETRAIN_H

#include "train/train.h"

/* Makes a network of ReLU and linear layers, whose weights have been drawn, equal to the PCA of the
 * subset at its narrowest width. `final` says that no training will follow, so it must be exact.
 * A `summary`, if there is one, gets the variances. */
miniml_status miniml_pretrain_pca(const miniml_trainer *trainer, const miniml_subset *subset,
                                  bool final, miniml_summary *summary, miniml_error *error);

/* Trains encoder layer observer.stage with its decoder layer, on the code of the layers before it,
 * and fills in the stage's errors. With `mirrored`, all the layers count as linear, and the decoder
 * layer then becomes the encoder layer's transpose. */
miniml_status miniml_pretrain_stage(miniml_trainer *trainer, bool mirrored, miniml_stage *stage,
                                    miniml_error *error);

#endif
