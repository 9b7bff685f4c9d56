#include "board.h"
#include "mushrooms.h"

/* Only "edible" is safe, so no answer gets the same advice as "poisonous". */
static void advise(const mushrooms_input_t *in)
{
    const mushrooms_class_t answer = mushrooms_predict(in);
    board_print(answer == MUSHROOMS_UNKNOWN ? "no answer" : mushrooms_class_name(answer));
    board_print(answer == MUSHROOMS_CLASS_EDIBLE ? ": keep it\n" : ": leave it\n");
}

int main(void)
{
    mushrooms_input_t in = MUSHROOMS_INPUT_INIT;
    in.odor = MUSHROOMS_ODOR_FOUL;
    advise(&in);

    in.odor = MUSHROOMS_ODOR_ALMOND; /* now the rules need a field that is still unset */
    advise(&in);

    in.spore_print_color = MUSHROOMS_SPORE_PRINT_COLOR_BROWN;
    in.gill_size = MUSHROOMS_GILL_SIZE_BROAD;
    advise(&in);
    return 0;
}
