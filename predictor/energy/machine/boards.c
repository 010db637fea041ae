/* The watts are Jeff Geerling's measurements; see NOTICES.txt. The patterns are model-labelled. */
#include "predictor/energy/machine/boards.h"

#include "common/macros.h"

#include <fnmatch.h>
#include <string.h>

/* The first match counts. */
static const struct board boards[] = {
    {"Raspberry Pi 500", 3.1, 9, "Raspberry Pi 500*", NULL},
    {"Raspberry Pi 5", 2.8, 9.7, "Raspberry Pi 5*", "brcm,bcm2712"},
    {"Raspberry Pi Compute Module 5", 2.4, 8.5, "Raspberry Pi Compute Module 5*", NULL},
    {"Raspberry Pi 400", 2.7, 5.2, "Raspberry Pi 400*", NULL},
    {"Raspberry Pi 4", 1.6, 5, "Raspberry Pi 4*", "brcm,bcm2711"},
    {"Raspberry Pi Compute Module 4", 2.5, 4.6, "Raspberry Pi Compute Module 4*", NULL},
    {"Raspberry Pi Compute Module 0", 1.2, 3.7, "Raspberry Pi @(Compute Module |CM)0*",
     "model-zero-2"},
    {"Raspberry Pi 3 B+", 3.1, 5.6, "Raspberry Pi 3 Model B Plus*", "brcm,bcm2837"},
    {"Orange Pi 5 Max", 1.4, 10.9, "*O?(range?( ))Pi 5 Max*", "rockchip,rk3588"},
    {"Orange Pi 5", 1, 10, "*O?(range?( ))Pi 5", NULL},
    {"Orange Pi Zero 2W", 1.12, 2.4, "*Orange?( )Pi Zero?( )2?( )W*", "allwinner,sun50i-h61"},
    {"Orange Pi Compute Module 4", 1.7, 2.9, "*O?(range?( ))Pi CM4*", NULL},
    {"Radxa Rock 5B", 3.6, 17, "*ROCK 5?( Model )B*", NULL},
    {"Radxa Rock 5C", 1.6, 9.5, "*ROCK 5?( Model )C*", NULL},
    {"Radxa CM5", 1.2, 8.4, "Radxa *CM5*", NULL},
    {"Radxa Dragon Q6A", 2.9, 9.3, "*Dragon Q6A*", "qcom,qcm6490"},
    {"Radxa Orion O6", 14.2, 24.9, "*Orion O6*", "cix,sky1"},
    {"Radxa X4", 9.1, 18.5, "Radxa X4*", NULL},
    {"Turing RK1", 2.85, 15, "Turing *RK1*", NULL},
    {"Pine64 SOQuartz", 1.8, 4.4, "*SOQuartz*", "rockchip,rk356"},
    {"Banana Pi BPI-CM4", 1.8, 4.1, "*BPI-CM4*", "amlogic,g12b"},
    {"Libre Computer AML-S905X-CC", 1.3, 2.4, "*AML-S905X-CC*", "amlogic,meson-gxl"},
    {"Arduino Uno Q", 0.5, 1.9, "Arduino*@(Uno?( )Q|Imola)*", "qcom,qcm2290"},
    {"StarFive VisionFive 2", 3.1, 5.3, "*VisionFive ?(V)2*", "starfive,jh7110"},
    {"Milk-V Mars", 3, 5.3, "Milk-V Mars*", NULL},
    {"Milk-V Jupiter", 3.5, 8, "Milk-V*Jupiter*", "spacemit,k1"},
    {"Lichee Console 4A", 5.5, 9.3, "*Lichee*Console*4A*", "thead,th1520"},
    {"SiFive HiFive Premier P550", 7.2, 8.5, "*Premier P550*", "eic7700"},
    {"DC-ROMA RISC-V Mainboard II", 25.1, 31.7, "*@(FML13V03|DC-ROMA*Mainboard II)*", NULL},
    {"LattePanda Mu", 5.5, 22.1, "LattePanda Mu*", NULL},
    {"GMKtec NucBox G3 Plus", 9.3, 25, "*NucBox?G3?Plus*", NULL},
    {"Minisforum MS-R1", 17, 30.3, "*MS-R1*", NULL},
    {"Framework 13 AMD", 2.7, 46.7, "Laptop 13 ?AMD Ryzen*", NULL},
    {"Framework Desktop", 12.5, 154.7, "Desktop ?AMD Ryzen AI Max*", NULL},
    {"Dell Pro Max with GB10", 31.5, 127.1, "*GB10*", NULL},
    {"Dell OptiPlex 780", 66, 139.9, "*OptiPlex 780*", NULL},
    {"Apple Mac mini M4", 4.1, 31.2, "Apple Mac mini*M4,*", NULL},
    {"Apple Mac Studio M3 Ultra", 9.2, 85.3, "Apple Mac Studio*M3 Ultra*", NULL},
    {"Ampere Altra Developer Platform", 85, 242, "*Altra Dev*Platform*", NULL},
    {"System76 Thelio Astra", 103, 357, "*Thelio Astra*", NULL},
};

const struct board board_typical = {"a typical board", 2.45, 8.2, NULL, NULL};
const struct board board_arm_server = {"Ampere Altra", 103, 357, NULL, NULL};

const struct board *board_find(const struct platform *platform)
{
    for (size_t i = 0; i < ARRAY_SIZE(boards); i++) {
        if (fnmatch(boards[i].pattern, platform->board, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return &boards[i];
    }
    return NULL;
}

const struct board *board_with_same_chip(const struct platform *platform)
{
    for (size_t i = 0; i < ARRAY_SIZE(boards); i++) {
        if (boards[i].chip && strstr(platform->compatible, boards[i].chip))
            return &boards[i];
    }
    return NULL;
}
