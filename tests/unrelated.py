"""Articles that have nothing in common, and furniture to put around them."""

NEWS = [
    (
        "Irish ferry sinks near Wexmouth",
        "An Irish ferry sank near Wexmouth on Tuesday. Lifeboats rescued forty passengers from the water.",
    ),
    (
        "Central bank raises interest rates",
        "The central bank raised interest rates on Wednesday. Its governor announced the decision in the capital.",
    ),
    (
        "Striker Oduya signs for Ashby Rovers",
        "Ashby Rovers signed the striker Femi Oduya on Monday. He scored thirty goals for his former club.",
    ),
    (
        "Museum buys portrait of a queen",
        "The Tarnow museum bought a portrait of a queen on Thursday. A dealer sold it for two million euros.",
    ),
    (
        "Nurses walk out over night shifts",
        "Nurses at five hospitals began a strike on Friday. Their union wants better pay for working at night.",
    ),
]
PLEA = (
    "Our founder was arrested in the great purge and later won a prize for her courage."
    " Donate today to keep our journalism free for everyone."
)
PAYWALL = "This article is for subscribers only. Sign in or start a trial to continue reading, and cancel at any time."
MOST_READ = [
    "Volcano erupts on remote island",
    "Actor marries in secret ceremony",
    "Airline cancels flights after computer failure",
]
